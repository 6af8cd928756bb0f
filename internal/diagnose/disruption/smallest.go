package disruption

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	// idleShare of a machine is requested where one of half its size would surely do.
	idleShare = 0.4
	// smallestCPUs is the least that most families come in.
	smallestCPUs = 2
)

var sizeLabels = []string{"instance-type", "instance-size", "instance-cpu", "instance-memory", "sku-name", "sku-cpu", "sku-memory"}

// describeSmallest is for a nearly idle node that is already the smallest of its pool.
func (m *Move) describeSmallest(f *finding.Finding, s *Status) {
	if s.Fullness > idleShare || m.Apart != nil || len(m.Replacements) != 1 || needsDevices(m.Left()) {
		return
	}
	t := m.Replacements[0].Template
	own, found := t.Catalog.Find(s.Claim.InstanceType)
	if !found || t.Pool.Name != s.Pool.Name || t.Catalog.Types[own].CPUs <= smallestCPUs {
		return
	}
	smaller := t.Allowed.Types.Where(func(i int) bool { return t.Catalog.Types[i].CPUs < t.Catalog.Types[own].CPUs })
	bounds := lo.FilterMap(s.Pool.Template.Requirements, func(r karpenter.Requirement, _ int) (string, bool) {
		return requirement.Spell(r), slices.Contains(sizeLabels, r.Key[strings.LastIndexByte(r.Key, '/')+1:])
	})
	if !smaller.Empty() || len(bounds) == 0 {
		return
	}
	f.Summary += fmt.Sprintf(": NodePool %s allows none with fewer than %d CPUs", s.Pool.Name, t.Catalog.Types[own].CPUs)
	f.Fix = "Allow smaller machines by loosening " + text.Value(strings.Join(bounds, "; ")) + ". To see what that saves: find_savings nodepool=" + s.Pool.Name + "."
}

// needsDevices reports pods that ask for an extended resource, which fullness leaves out.
func needsDevices(pods []*state.Pod) bool {
	return lo.SomeBy(pods, func(pod *state.Pod) bool {
		return lo.SomeBy(lo.Keys(pod.Requests), func(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") })
	})
}
