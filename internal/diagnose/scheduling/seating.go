package scheduling

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose/lifecycle"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// nominationLife outlasts a claim whose node never joins.
const nominationLife = 20 * time.Minute

// seating ties pending pods to the claims that were made for them: by Karpenter's events, and where
// those have expired or were not read, by what each claim requests.
type seating struct {
	view *diagnose.View
	// underWay are the claims that have no working node yet, by pool.
	underWay map[string][]*bench
	benches  map[*karpenter.Claim]*bench
}

// bench is a claim with the part of its requests that no pod has been given yet.
type bench struct {
	claim  *karpenter.Claim
	labels requirement.Set
	left   catalog.Amounts
}

// seats says which of a group's pods have a claim.
type seats struct {
	seated, standing []*state.Pod
	claims           []*karpenter.Claim
	// nominated is set when Karpenter itself names one of the claims.
	nominated bool
	// nearby are claims that the standing pods could use, if they have room to spare.
	nearby []*karpenter.Claim
	// vanished explains a claim that a standing pod was nominated for, and that is gone.
	vanished []finding.Finding
	// offered is a standing pod's nomination for a node that is ready.
	offered *state.Event
}

func (s *seating) prepare() {
	v := s.view
	s.underWay, s.benches = map[string][]*bench{}, map[*karpenter.Claim]*bench{}
	for _, claim := range v.Starting() {
		if !claim.Terminating() {
			b := &bench{claim: claim, left: catalog.AmountsOf(claim.Requests, catalog.Amounts{catalog.Pods: catalog.Plenty})}
			s.underWay[claim.Pool.Name], s.benches[claim] = append(s.underWay[claim.Pool.Name], b), b
		}
	}
}

// nominationsOf returns the newest of each of a workload's pods, by name. Those names lie close together.
func nominationsOf(v *diagnose.View, pods []*state.Pod) map[string]*state.Event {
	first, last := pods[0].Name, pods[0].Name
	for _, pod := range pods {
		first, last = min(first, pod.Name), max(last, pod.Name)
	}
	var newest map[string]*state.Event
	for event := range v.Nominations(pods[0].Namespace, first, last) {
		if v.Now.Sub(event.Last) > nominationLife {
			continue
		}
		if newest == nil {
			newest = map[string]*state.Event{}
		}
		newest[event.Name] = event
	}
	return newest
}

// claimNamedBy reads "Pod should schedule on: nodeclaim/NAME, node/NAME". It is empty for a node that is not Karpenter's.
func claimNamedBy(event *state.Event) string {
	for _, kind := range []string{" nodeclaim/", " machine/"} {
		if _, rest, found := strings.Cut(event.Message, kind); found {
			name, _, _ := strings.Cut(rest, ",")
			return name
		}
	}
	return ""
}

func (s *seating) seat(c *choice, pods []*state.Pod) *seats {
	if s.benches == nil {
		s.prepare()
	}
	all, nominations := &seats{standing: make([]*state.Pod, 0, len(pods))}, nominationsOf(s.view, pods)
	gone := ""
	for _, pod := range pods {
		event := nominations[pod.Name]
		if event == nil || event.Last.Before(pod.Created()) {
			all.standing = append(all.standing, pod)
			continue
		}
		name := claimNamedBy(event)
		claim := s.view.Claim(name)
		if b := s.benches[claim]; b != nil {
			b.take(&c.load)
			all.seated, all.claims, all.nominated = append(all.seated, pod), append(all.claims, claim), true
			continue
		}
		all.standing = append(all.standing, pod)
		if name != "" && (claim == nil || claim.Terminating()) {
			gone = name
		} else if s.view.Now.Sub(event.Last) < wordLife {
			all.offered = event
		}
	}
	if len(all.standing) > 0 && len(s.underWay) > 0 && c.first >= 0 {
		s.infer(c, all)
	}
	if gone != "" {
		all.vanished = explainGone(s.view, gone)
	}
	all.claims = lo.Uniq(all.claims)
	return all
}

func explainGone(v *diagnose.View, name string) []finding.Finding {
	type key string
	return slices.Clip(diagnose.Once(v, key(name), func() []finding.Finding {
		if claim := v.Claim(name); claim != nil {
			return lifecycle.Explain(v, claim)
		}
		return lifecycle.Vanished(v, name)
	}))
}

// infer seats standing pods on claims of the pools that fit them, unless Karpenter has said that it cannot place them.
func (s *seating) infer(c *choice, all *seats) {
	pools := lo.Map(c.stopped, func(stopped stop, _ int) *karpenter.Pool { return stopped.pool })
	if c.pool != nil {
		pools = append(pools, c.pool)
	}
	benches := lo.FlatMap(pools, func(pool *karpenter.Pool, _ int) []*bench { return s.underWay[pool.Name] })
	if len(benches) == 0 || karpentersWord(s.view, all.standing[0]) != nil {
		return
	}
	alone := len(c.load.ports) > 0 || slices.ContainsFunc(c.rules, func(r *rule) bool { return r.self && r.kind == antiAffinityRule })
	for _, b := range benches {
		if len(all.standing) == 0 || !b.suits(c) || alone && slices.Contains(all.claims, b.claim) {
			continue
		}
		all.nearby = append(all.nearby, b.claim)
		for more := true; more && len(all.standing) > 0 && b.holds(&c.load); more = !alone {
			b.take(&c.load)
			all.seated, all.standing, all.claims = append(all.seated, all.standing[0]), all.standing[1:], append(all.claims, b.claim)
		}
	}
}

func (b *bench) suits(c *choice) bool {
	claim := b.claim
	if b.labels == nil {
		b.labels = requirement.New(claim.Requirements...).And(requirement.FromLabels(claim.Labels)...)
	}
	for name := range c.load.devices {
		if requested := claim.Requests[name]; requested.IsZero() {
			return false
		}
	}
	size := bench{left: catalog.AmountsOf(claim.Allocatable, catalog.Amounts{catalog.Plenty, catalog.Plenty, catalog.Plenty, catalog.Plenty})}
	return size.holds(&c.load) && c.tolerates(claim.Taints, true) && slices.ContainsFunc(c.terms, b.labels.Intersects) && slices.ContainsFunc(c.places, b.labels.Intersects)
}

func (b *bench) holds(pod *load) bool {
	for r, needed := range pod.amounts {
		if needed > max(b.left[r], 0) {
			return false
		}
	}
	return true
}

func (b *bench) take(pod *load) {
	for r, needed := range pod.amounts {
		b.left[r] -= needed
	}
}
