// Package diagnose holds the view that every diagnosis reads. Each of its sub-packages answers one
// question with pure functions from a view to findings.
package diagnose

import (
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/karpentermcp/karpenter-mcp/internal/controllerlog"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/history"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/usage"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// View adds to the cluster's view what only a diagnosis needs: the past, and words for evidence.
type View struct {
	*view.Reading
	// LeaseAge is how long before Now the controller's lease was read, where files were saved apart.
	LeaseAge time.Duration
	// KubernetesVersion is empty when unknown.
	KubernetesVersion string
	// History is what the watch has seen happen. It is never nil.
	History *history.Record

	podUse                 func() (*usage.Pods, error)
	logErrors, crashErrors func() *controllerlog.Errors
}

// NewView views a cluster at a time, with the kinds that could not be read.
func NewView(cluster *state.Cluster, now time.Time, unread ...karpenter.Kind) *View {
	return &View{Reading: view.New(cluster, now, unread...), History: &history.Record{}}
}

// With returns the same view of another cluster, such as a fork.
func (v *View) With(cluster *state.Cluster) *View {
	other := *v
	other.Reading = v.Reading.With(cluster)
	return &other
}

// Once is [view.Once].
func Once[K comparable, V any](v *View, key K, compute func() V) V {
	return view.Once(v.Reading, key, compute)
}

// Beside is [view.Beside].
func Beside[V any](v *View, work func(*View) V) (wait func() V) {
	own := *v
	return view.Beside(v.Reading, func(reading *view.Reading) V {
		own.Reading = reading
		return work(&own)
	})
}

// Declared is what a pool asks of its nodes, by requirement or by label.
func (v *View) Declared(pool *karpenter.Pool) requirement.Set {
	type key struct{ kind, name string }
	return state.Remember(v.Cluster, key{pool.Type.Kind, pool.Name}, pool, func() requirement.Set { return requirement.OfTemplate(&pool.Template) })
}

// Kubernetes is the API server's version. A dump lacks that, and has a kubelet's, which is never newer. It is nil without either.
func (v *View) Kubernetes() (*version.Version, finding.Evidence) {
	if parsed, err := version.ParseGeneric(v.KubernetesVersion); err == nil {
		return parsed, finding.Evidence{Object: "Kubernetes", Field: "version", Value: v.KubernetesVersion}
	}
	var newest *version.Version
	var evidence finding.Evidence
	seen := map[string]bool{}
	for _, node := range v.Nodes() {
		if seen[node.KubeletVersion] {
			continue
		}
		seen[node.KubeletVersion] = true
		if parsed, err := version.ParseGeneric(node.KubeletVersion); err == nil && (newest == nil || newest.LessThan(parsed)) {
			newest, evidence = parsed, finding.Evidence{Object: node.Ref(), Field: "kubeletVersion", Value: node.KubeletVersion}
		}
	}
	return newest, evidence
}
