package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/disruption"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/nodeclass"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/protection"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/termination"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// disruptionScope is the hosts that a question is about. Each argument narrows it.
type disruptionScope struct {
	hosts []*simulate.Candidate
	name  string
	pool  *karpenter.Pool
	// whole is set until an argument narrows the scope.
	whole bool
	// detailed is set where each node is worth listing.
	detailed bool
	// aboutPods is set for a namespace or workload, which has pods on the hosts and others elsewhere.
	aboutPods       bool
	pods, elsewhere int
	// templates are those of its pods.
	templates map[*state.Template]bool
}

func (q *question) disruptionScope(arguments disruptionArguments) (*disruptionScope, error) {
	workload := strings.TrimSpace(arguments.Workload)
	aboutPods := arguments.Namespace != "" || workload != ""
	scope := &disruptionScope{name: "The cluster", whole: arguments.NodePool == "" && arguments.Node == ""}
	if arguments.NodePool != "" {
		pool, err := q.pool(arguments.NodePool)
		if err != nil {
			return nil, err
		}
		scope.hosts, scope.name, scope.pool = simulate.CandidatesOf(q.Reading, pool), pool.Type.Kind+" "+pool.Name, pool
	}
	if arguments.Node != "" {
		claim, err := q.claim(arguments.Node)
		if err != nil {
			return nil, err
		}
		host := simulate.CandidateOf(q.Reading, q.StateNode(claim))
		if scope.pool != nil && !slices.Contains(scope.hosts, host) {
			return nil, fmt.Errorf("%s is not a node of %s. Leave out nodepool", host.Name(), scope.name)
		}
		scope.hosts, scope.name, scope.detailed = []*simulate.Candidate{host}, "Node "+host.Name(), true
	}
	if aboutPods {
		return scope, scope.narrowToPods(q, arguments.Namespace, workload)
	}
	if scope.whole {
		scope.hosts = simulate.Candidates(q.Reading)
	}
	return scope, nil
}

func (scope *disruptionScope) narrowToPods(q *question, namespace, workload string) error {
	name, pods, err := q.podsToDisrupt(namespace, workload)
	if err != nil {
		return err
	}
	onNode := map[string]int{}
	for _, pod := range pods {
		onNode[pod.Node]++
	}
	delete(onNode, "")
	allowed := lo.Keyify(scope.hosts)
	scope.name, scope.hosts, scope.elsewhere = name, nil, len(pods)
	for node, count := range onNode {
		for _, host := range q.StateNodesOn(node) {
			scope.elsewhere -= count
			if p := simulate.CandidateOf(q.Reading, host); scope.whole || lo.HasKey(allowed, p) {
				scope.hosts, scope.pods = append(scope.hosts, p), scope.pods+count
			}
		}
	}
	slices.SortFunc(scope.hosts, func(a, b *simulate.Candidate) int {
		return cmp.Or(strings.Compare(a.Claim.Name, b.Claim.Name), strings.Compare(a.Claim.Type.Kind, b.Claim.Type.Kind))
	})
	scope.whole, scope.detailed, scope.aboutPods = false, true, true
	scope.templates = lo.SliceToMap(pods, func(pod *state.Pod) (*state.Template, bool) { return pod.Template, true })
	return nil
}

// failingProtection finds the opt-outs that will not hold, for a node, a namespace or a workload.
func (scope *disruptionScope) failingProtection(q *question, pools []*karpenter.Pool) []finding.Finding {
	if !scope.detailed {
		return nil
	}
	present, claims := map[*state.Template]bool{}, map[*karpenter.Claim]bool{}
	for _, host := range scope.hosts {
		claims[host.Claim] = true
		for _, pod := range host.Load.Pods {
			if !scope.aboutPods || scope.templates[pod.Template] {
				present[pod.Template] = true
			}
		}
	}
	isPresent := func(template *state.Template) bool { return present[template] }
	return slices.Concat(
		protection.OfWorkloads(q.View, q.Templates(""), isPresent),
		protection.OfPools(q.View, pools),
		protection.OfNodes(q.View, pools, func(host state.StateNode) bool { return claims[host.Claim] }),
		protection.Overridden(q.View, scope.hosts, isPresent))
}

// podsToDisrupt finds the pods of a namespace, or of a workload or pod given as [kind/][namespace/]name.
func (q *question) podsToDisrupt(namespace, workload string) (name string, pods []*state.Pod, err error) {
	kind := ""
	switch parts := strings.Split(workload, "/"); {
	case len(parts) == 3:
		kind, namespace, workload = parts[0], parts[1], parts[2]
	case len(parts) == 2 && len(q.Templates(parts[0])) > 0 && (namespace == "" || namespace == parts[0]):
		namespace, workload = parts[0], parts[1]
	case len(parts) == 2:
		kind, workload = parts[0], parts[1]
	}
	all := q.Templates(namespace)
	if len(all) == 0 && namespace != "" {
		return "", nil, q.noPods("namespace", namespace, lo.Map(q.Templates(""), func(r state.Replicas, _ int) string { return r.Namespace }))
	}
	if workload == "" {
		return "Namespace " + namespace, slices.Collect(q.PodsNamed(namespace, "")), nil
	}
	named := lo.Filter(all, func(r state.Replicas, _ int) bool { return r.Workload.Name == workload })
	if ofKind := lo.Filter(named, func(r state.Replicas, _ int) bool { return isKind(kind, r.Workload.Kind) }); len(ofKind) > 0 {
		named = ofKind
	}
	if refs := lo.Uniq(lo.Map(named, func(r state.Replicas, _ int) string { return r.Ref() })); len(refs) > 1 {
		return "", nil, fmt.Errorf("several workloads have that name: %s. Pass one of them as workload", text.List(refs, 5))
	}
	for _, replicas := range named {
		name, pods = replicas.Workload.Kind+" "+replicas.WorkloadKey(), slices.AppendSeq(pods, q.PodsOf(replicas.Template))
	}
	if len(pods) > 0 {
		return name, pods, nil
	}
	for _, in := range lo.Uniq(lo.Map(all, func(r state.Replicas, _ int) string { return r.Namespace })) {
		if pod := q.Pod(in, workload); pod != nil {
			return "Pod " + pod.Key(), []*state.Pod{pod}, nil
		}
	}
	return "", nil, q.noPods("workload", workload, lo.Map(all, func(r state.Replicas, _ int) string { return r.Workload.Name }))
}

func (q *question) noPods(what, name string, known []string) error {
	if !q.Read(karpenter.KindPod) {
		return q.notFound(karpenter.KindPod, name, nil)
	}
	nearest := lo.Map(text.Nearest(name, lo.Uniq(known)), func(name string, _ int) string { return text.Value(name) })
	return fmt.Errorf("no %s %s has pods. Nearest: %s", what, text.Quote(name), lo.CoalesceOrEmpty(strings.Join(nearest, ", "), "none"))
}

// summary answers in a sentence or two. A span that the user gave gets a sentence of its own.
func (scope *disruptionScope) summary(q *question, review *disruption.Review, span time.Duration) string {
	switch {
	case !q.Read(karpenter.KindNodeClaim):
		return "What Karpenter may disrupt is unknown: no NodeClaims were read."
	case len(review.Hosts) > 0 && !q.Read(karpenter.KindNodePool):
		return "When Karpenter may disrupt is unknown: no NodePools were read, and so neither their policies nor their budgets."
	case len(review.Hosts) == 0 && scope.aboutPods:
		return scope.name + " has no pods on the nodes in question, so Karpenter evicts none."
	case len(review.Hosts) == 0:
		return scope.name + " has no nodes that Karpenter manages."
	}
	counts := newStandings()
	for i := range review.Hosts {
		counts.add(review.Hosts[i].Standing())
	}
	words := fmt.Sprintf("%s has %s: %s.", scope.name, text.Count(len(review.Hosts), "node"), counts)
	switch {
	case scope.aboutPods:
		words = fmt.Sprintf("%s has %s on %s: %s. %s", scope.name, text.Count(scope.pods, "pod"), text.Count(len(review.Hosts), "node"), counts, nextEviction(q, review))
	case scope.detailed:
		words = scope.name + " is " + strings.TrimPrefix(counts.String(), "1 ") + "."
	}
	if span > 0 {
		words += " " + outlookWithin(q, review, span)
	}
	return words + unreadBlockers(q)
}

// unreadBlockers is a sentence to add where finding no blocker proves nothing.
func unreadBlockers(q *question) string {
	switch {
	case !q.Read(karpenter.KindPod):
		return " Pods were not read, and may block more."
	case !q.Read(karpenter.KindPDB):
		return " PDBs were not read, and may block more."
	}
	return ""
}

// forcedAt is when a host goes whatever budgets say, and by what; zero if nothing will take it.
func forcedAt(q *question, s *disruption.Status) (at time.Time, by string) {
	consider := func(due time.Time, cause string) {
		if !due.IsZero() && (at.IsZero() || due.Before(at)) {
			at, by = due, cause
		}
	}
	if !disruption.ExpiryWaits(q.View, s.Claim) {
		consider(disruption.Expiry(q.View, s.Claim), "expiry")
	}
	consider(termination.RepairAt(q.View, s.StateNode), "repair")
	consider(nodeclass.BlockDrain(q.View, s.Claim), "drain of a capacity block")
	return at, by
}

func nextEviction(q *question, review *disruption.Review) string {
	var chosen, forced time.Time
	by := ""
	for i := range review.Hosts {
		s := &review.Hosts[i]
		if s.Leaving {
			return "Pods are being evicted now, as far as their PDBs and opt-outs allow."
		}
		if at := s.Earliest(q.View); !at.IsZero() && (chosen.IsZero() || at.Before(chosen)) {
			chosen = at
		}
		if at, cause := forcedAt(q, s); !at.IsZero() && (forced.IsZero() || at.Before(forced)) {
			forced, by = at, cause
		}
	}
	words := "As things stand, Karpenter will not choose to evict them."
	switch {
	case chosen.After(q.Now):
		words = "Karpenter can next choose to evict one at " + text.When(chosen, q.Now) + "."
	case !chosen.IsZero():
		words = "Karpenter can evict one now."
	}
	if by != "" {
		words += " The first " + by + " is at " + text.When(forced, q.Now) + "."
	}
	return words
}

func outlookWithin(q *question, review *disruption.Review, span time.Duration) string {
	end, will, may := q.Now.Add(span), 0, 0
	for i := range review.Hosts {
		s := &review.Hosts[i]
		if forced, _ := forcedAt(q, s); s.Leaving || !forced.IsZero() && !forced.After(end) {
			will++
		} else if at := s.Earliest(q.View); !at.IsZero() && !at.After(end) {
			may++
		}
	}
	return fmt.Sprintf("Within %s, %s will be deleted regardless, and Karpenter may choose %d more (new drift and cloud interruptions aside).", text.Duration(span), text.Count(will, "node"), may)
}
