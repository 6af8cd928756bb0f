package simulate

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Provision runs Karpenter's provisioner on pods that are on no node, launching what each pass asks
// for, until no pass launches more. It returns the pods that stay pending; [Cluster.NodeOf] has the others.
//
// It takes several passes because one counts each claim against the limits as its largest machine.
func (c *Cluster) Provision(pods []*PodInfo) (pending []*PodInfo) {
	if c.unplaced(); len(c.moved.others) == 0 {
		c.moved.others = make(map[*state.Pod]*whereabouts, len(pods))
	}
	return c.provision(pods)
}

func (c *Cluster) provision(pods []*PodInfo) []*PodInfo {
	// Karpenter ignores a pod whose claims are at fault, and no new node helps one with a local volume.
	var hopeless []*PodInfo
	if isHopeless := func(p *PodInfo) bool { return p.ignored != nil || p.volumes.Fault != nil || p.volumes.Local != nil }; slices.ContainsFunc(pods, isHopeless) {
		hopeless, pods = lo.FilterReject(pods, func(p *PodInfo, _ int) bool { return isHopeless(p) })
	}
	if c.ledger != nil {
		c.ledger.provisioning = true
		defer func() { c.ledger.provisioning = false }()
	}
	for len(pods) > 0 {
		r := c.solve(pods, options{recounts: !c.recounted})
		if r.Incomplete && c.view.Context.Err() != nil {
			break // Nobody waits for the launches.
		}
		if r.Recounted {
			// The nodes come as planned, and the pods land only where their spreads allow.
			for _, claim := range r.NewClaims {
				if c.ledger.admits(claim) {
					c.launch(claim)
				}
			}
			c.recounted = true
			continue
		}
		pods = append(c.commit(r), r.left...)
		if len(r.NewClaims) == 0 || r.Incomplete {
			break
		}
	}
	return append(slices.Clip(pods), hopeless...)
}

// commit launches a pass's claims, and puts each pod where the pass did. It returns the pods of the claims that the account has no room for.
func (c *Cluster) commit(r *Results) (refused []*PodInfo) {
	for _, a := range r.Assignments {
		c.bind(a.info, a.Node)
	}
	for _, claim := range r.NewClaims {
		if !c.ledger.admits(claim) {
			refused = append(refused, claim.infos...)
			continue
		}
		n := c.launch(claim)
		for _, p := range claim.infos {
			c.bind(p, n)
		}
	}
	return refused
}

// place lets kube-scheduler try the first so many of some pods, and leaves the rest to Karpenter.
// It has tried the others already, and found no node. It writes over the list.
func (c *Cluster) place(pods []*PodInfo, untried int) (pending []*PodInfo) {
	full, left := map[*shape]bool{}, pods[:0]
	for i, p := range pods {
		if i < untried && !full[p.shape] && !c.Exhausted() {
			if n := c.schedulerPick(p); n != nil {
				c.bind(p, n)
				continue
			}
			full[p.shape] = !p.hasRulesThatOpen()
		}
		left = append(left, p)
	}
	return c.provision(left)
}

// ProvisionPastLimits is [Cluster.Provision] with the limits of some pools lifted, to learn how far they would go.
// It returns each pool's limits with what would then be in use.
func (c *Cluster) ProvisionPastLimits(pods []*PodInfo, pools []*karpenter.Pool) map[*karpenter.Pool]*Limits {
	needed := map[*karpenter.Pool]*Limits{}
	for _, pool := range pools {
		needed[pool] = c.Limits(pool)
		c.setLimits(c.poolAt(pool), needed[pool].lifted())
	}
	c.Provision(pods)
	for pool, before := range needed {
		used := lo.SliceToMap(c.Limits(pool).All, func(l Limit) (corev1.ResourceName, int64) { return l.Name, l.Used })
		needed[pool] = before.plus(func(name corev1.ResourceName) int64 {
			limit, _ := lo.Find(before.All, func(l Limit) bool { return l.Name == name })
			return used[name] - limit.Used
		})
	}
	return needed
}
