package simulate

import (
	"math"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
)

func (r *rule) withinSkew(count, floor int) bool {
	return count+lo.Ternary(r.self, 1, 0)-floor <= int(r.spread.MaxSkew)
}

// floor is the count that skew is measured from.
func (c *Cluster) floor(r *rule, pod requirement.Constraint, asScheduler bool) int {
	least, eligible := math.MaxInt32, 0
	for d := range r.allDomains {
		if pod.Allows(d.name) && c.known(r.counter, d, asScheduler) {
			least, eligible = min(least, d.count), eligible+1
		}
	}
	if eligible < int(lo.FromPtr(r.spread.MinDomains)) {
		return 0
	}
	return least
}

// hostFloor is the fewest pods on a node that counts for a spread over nodes. Only kube-scheduler goes
// by it: for Karpenter it is zero, since it can always make another node.
func (c *Cluster) hostFloor(r *rule, s *shape) int {
	if r.total == 0 {
		return 0
	}
	least, eligible, filter := math.MaxInt32, 0, filterOf(s.PodData, r.spread)
	// An empty node ends the search, and the pod's own groups are the likeliest to have one.
	for _, groups := range [][]*nodeGroup{c.groupsFor(s), c.nodeGroups()} {
		eligible = 0
		for _, g := range groups {
			for at := range g.hosts {
				if c.work++; filter.affinity && !s.selects(g.labelsAt(at)) {
					continue
				}
				if n := c.nodeAt(g, at); !n.gone && filter.takes(n.labels, n.taints) {
					if least, eligible = min(least, r.hosts.on(n.id)), eligible+1; least == 0 {
						return 0
					}
				}
			}
		}
	}
	return lo.Ternary(eligible < int(lo.FromPtr(r.spread.MinDomains)), 0, least)
}

// spreadDomains are the emptiest that the node allows: Karpenter commits to one before it looks for a machine there.
func (c *Cluster) spreadDomains(r *rule, pod, node requirement.Constraint) []string {
	emptiest := math.MaxInt32
	for d := range r.allDomains {
		if node.Allows(d.name) && c.known(r.counter, d, false) {
			emptiest = min(emptiest, d.count)
		}
	}
	if emptiest == math.MaxInt32 || !r.withinSkew(emptiest, c.floor(r, pod, false)) {
		return nil
	}
	return c.domainsWhere(r, node, func(d *domain) bool { return d.count == emptiest })
}
