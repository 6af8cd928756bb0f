package protection

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/release"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

const (
	// optOut is the annotation that works, as a manifest spells it.
	optOut = simulate.DoNotDisrupt + `: "true"`
	// mostNamed is how many objects a summary lists.
	mostNamed = 8
)

var reasons = map[Reason]string{
	Removed:      "which Karpenter has ignored since release 1.0",
	OfAutoscaler: "which is the Cluster Autoscaler's. Karpenter does not read it",
	ForNodes:     "which Karpenter has never read on a pod",
	ForPods:      "which Karpenter has never read on a node",
	BadValue:     `and Karpenter ignores that value: it must be "true", in lower case`,
	Untimed:      "and Karpenter reads a duration there only from release 1.12",
	AsLabel:      "as a label, and Karpenter reads only the annotation",
	OnPool:       "in its own metadata, and Karpenter reads it only on nodes and pods",
	OnClaim:      "on the NodeClaim alone, and Karpenter reads the Node's annotations",
}

// String completes "the pods have ...".
func (i Ignored) String() string {
	return text.Value(i.Key+"="+i.Value) + lo.Ternary(i.Reason >= AsLabel, " ", ", ") + reasons[i.Reason]
}

// Show adds it as evidence about an object.
func (i Ignored) Show(f *finding.Finding, object string) {
	f.Add(object, lo.Ternary(i.Reason == AsLabel, "label", "annotation"), i.Key+"="+i.Value)
}

// SuggestForPods sets the fix for workloads whose pods are not protected.
func SuggestForPods(f *finding.Finding, workloads ...*state.Template) {
	f.Fix, f.Commands = "Add the annotation "+optOut+" to the pod template.", nil
	for _, pods := range lo.Subset(workloads, 0, finding.MaxAffected) {
		switch {
		case pods.Bare():
			f.Suggest(annotate(pods.Ref()))
		case pods.Patchable():
			f.Fix = "Add the annotation " + optOut + " to the pod template. That edit restarts the pods:"
			f.Suggest(finding.MergePatch(pods.Ref(), "spec.template.metadata.annotations", map[string]string{simulate.DoNotDisrupt: "true"}))
		}
	}
}

func annotate(ref string) string {
	return finding.Kubectl("annotate", ref) + " --overwrite " + simulate.DoNotDisrupt + "=true"
}

// group collects objects by what they rely on, in the order in which those come.
type group[T any] struct {
	Ignored
	members []T
}

func add[T any](groups []group[T], ignored Ignored, member T) []group[T] {
	at := slices.IndexFunc(groups, func(g group[T]) bool { return g.Key == ignored.Key && g.Reason == ignored.Reason })
	if at < 0 {
		return append(groups, group[T]{ignored, []T{member}})
	}
	groups[at].members = append(groups[at].members, member)
	return groups
}

func (i Ignored) finding(noun string, refs, names []string) finding.Finding {
	f := finding.Finding{Code: finding.AuditOptOutIgnored, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: refs[0]}
	who := refs[0] + " is not protected from disruption. It has"
	if len(refs) > 1 {
		who = fmt.Sprintf("%s (%s) are not protected from disruption. They have", text.Count(len(refs), noun), text.List(names, mostNamed))
		f.Covers(refs)
	}
	f.Summary = who + " " + i.String() + "."
	i.Show(&f, refs[0])
	return f
}

// OfWorkloads reports the ignored opt-outs of templates that are in order of workload, and that pass a test.
func OfWorkloads(v *diagnose.View, templates []state.Replicas, wanted func(*state.Template) bool) []finding.Finding {
	var groups []group[*state.Template]
	last := ""
	for _, replicas := range templates {
		// A DaemonSet's pod that opts out would keep every node.
		if !wanted(replicas.Template) || replicas.Daemon || replicas.Mirror {
			continue
		}
		if ignored := OnPods(v, replicas.Template); ignored.Reason != 0 && replicas.Ref() != last {
			groups, last = add(groups, ignored, replicas.Template), replicas.Ref()
		}
	}
	return lo.Map(groups, func(g group[*state.Template], _ int) finding.Finding {
		refs := lo.Map(g.members, func(t *state.Template, _ int) string { return t.Ref() })
		f := g.finding("workload", refs, lo.Map(g.members, func(t *state.Template, _ int) string { return t.WorkloadKey() }))
		SuggestForPods(&f, g.members...)
		return f
	})
}

// OfPools reports the ignored opt-outs that pools give all their nodes.
func OfPools(v *diagnose.View, pools []*karpenter.Pool) []finding.Finding {
	var groups []group[*karpenter.Pool]
	for _, pool := range pools {
		if ignored := OnNodesOf(v, pool); ignored.Reason != 0 {
			groups = add(groups, ignored, pool)
		}
	}
	return lo.Map(groups, func(g group[*karpenter.Pool], _ int) finding.Finding {
		refs := lo.Map(g.members, func(pool *karpenter.Pool, _ int) string { return pool.Ref() })
		f := g.finding("NodePool", refs, lo.Map(g.members, func(pool *karpenter.Pool, _ int) string { return pool.Name }))
		f.Fix = PoolFix
		return f
	})
}

// PoolFix is for a pool whose nodes are not protected.
const PoolFix = `To keep a pool's nodes, give it a budget of nodes: "0", which drifts none. ` + optOut + " under spec.template.metadata.annotations also works, but that edit replaces its present nodes."

// OfNodes reports the ignored opt-outs that single nodes of some pools have, of those that pass a test.
func OfNodes(v *diagnose.View, pools []*karpenter.Pool, wanted func(state.StateNode) bool) []finding.Finding {
	type relying struct {
		Ignored
		host state.StateNode
	}
	type key struct{ kind, name string }
	type version struct {
		group   state.Group
		pool    *karpenter.Pool
		release release.Release
	}
	var groups []group[string]
	for _, pool := range pools {
		for _, r := range state.Remember(v.Cluster, key{pool.Type.Kind, pool.Name}, version{v.Group(state.LabelOf(pool)), pool, v.Release()}, func() []relying {
			return lo.FilterMap(v.StateNodesOf(pool), func(host state.StateNode, _ int) (relying, bool) {
				ignored := onNode(v, pool, host)
				return relying{ignored, host}, ignored.Reason != 0 && !host.Terminating()
			})
		}) {
			if wanted(r.host) {
				groups = add(groups, r.Ignored, r.host.Node.Name)
			}
		}
	}
	return lo.Map(groups, func(g group[string], _ int) finding.Finding {
		refs := lo.Map(g.members, func(name string, _ int) string { return "Node/" + name })
		f := g.finding("node", refs, g.members)
		f.Fix = "Annotate each node that must stay:"
		for _, ref := range lo.Subset(refs, 0, finding.MaxAffected) {
			f.Suggest(annotate(ref))
		}
		return f
	})
}

// Overridden reports the pods that opt out for good on nodes with a terminationGracePeriod, of those that pass a test.
func Overridden(v *diagnose.View, hosts []*simulate.Candidate, wanted func(*state.Template) bool) []finding.Finding {
	bounded := lo.Filter(hosts, func(host *simulate.Candidate, _ int) bool {
		return host.Claim.TerminationGracePeriod != nil && !host.Leaving
	})
	holds := lo.Filter(simulate.Holds(v.Reading, bounded, simulate.Underutilized), func(hold *simulate.Hold, _ int) bool {
		return hold.Kind == simulate.HeldByPod && simulate.OptOutOf(v.Reading, hold.Pod.Template).For == 0 && wanted(hold.Pod.Template)
	})
	if len(holds) == 0 {
		return nil
	}
	shortest := lo.MinBy(lo.FlatMap(holds, func(hold *simulate.Hold, _ int) []*simulate.Candidate { return hold.Hosts }), func(a, b *simulate.Candidate) bool {
		return *a.Claim.TerminationGracePeriod < *b.Claim.TerminationGracePeriod
	})
	workloads := lo.UniqMap(holds, func(hold *simulate.Hold, _ int) string { return hold.Pod.WorkloadKey() })
	grace := text.Setting(*shortest.Claim.TerminationGracePeriod)
	f := finding.Finding{
		Code: finding.AuditOptOutOverridden, Severity: finding.Info, Confidence: finding.Confirmed, Subject: shortest.Claim.Ref(),
		Summary: fmt.Sprintf("%s on %s stops consolidation only. When such a node drifts or expires, Karpenter deletes the pods within its terminationGracePeriod (%s on %s).",
			simulate.DoNotDisrupt, text.List(workloads, mostNamed), grace, shortest.Name()),
	}
	f.Add(f.Subject, "spec.terminationGracePeriod", grace)
	if pool := simulate.PoolOf(v.Reading, shortest); pool != nil {
		f.Subject, f.Fix = pool.Ref(), GraceFix(pool.Name)
	}
	return []finding.Finding{f}
}

// GraceFix is for pods that a terminationGracePeriod ends.
func GraceFix(pool string) string {
	of := lo.Ternary(pool == "", "the pool", "NodePool "+text.Value(pool))
	return "If the pods need longer, raise spec.template.spec.terminationGracePeriod of " + of + ", or remove it so that drains wait for ever. " +
		"Either edit drifts the present nodes, which keep the old period, so first hold them with a budget for Drifted."
}
