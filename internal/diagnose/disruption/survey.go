package disruption

import (
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// survey is the profiles of one group's hosts, so that a question about a pool pays for no other.
type survey struct {
	book     *rulebook
	hosts    []state.Host
	profiles []*Profile // as hosts: by claim name
	// unsettled are those that are not simply initialized, ready and staying.
	unsettled []*Profile
	// due are those that Karpenter has a reason to take without a simulation: drifted or empty.
	due []*Profile
	// rooms are of those that take pods.
	rooms []room
}

// Profiles returns the profile of every host, by pool and claim name.
func Profiles(v *diagnose.View) []*Profile {
	type all struct{}
	return diagnose.Once(v, all{}, func() []*Profile { return gather(v, func(s *survey) []*Profile { return s.profiles }) })
}

// gather joins one list of every group's survey.
func gather(v *diagnose.View, list func(*survey) []*Profile) []*Profile {
	var lists [][]*Profile
	for _, group := range v.Groups() {
		lists = append(lists, list(surveyOf(v, group.Label)))
	}
	return slices.Concat(lists...)
}

// ProfilesOf returns the profiles of the hosts that carry a pool's label.
func ProfilesOf(v *diagnose.View, pool *karpenter.Pool) []*Profile {
	return surveyOf(v, state.LabelOf(pool)).profiles
}

// ProfileOf returns the profile of one of the view's hosts.
func ProfileOf(v *diagnose.View, host state.Host) *Profile {
	s := surveyOf(v, host.PoolLabel())
	at, _ := slices.BinarySearchFunc(s.hosts, host.Claim.Name, func(h state.Host, name string) int { return strings.Compare(h.Claim.Name, name) })
	if at < len(s.hosts) && s.hosts[at] == host {
		return s.profiles[at]
	}
	return s.book.profile(v.Cluster, host)
}

// PoolOf returns the pool whose rules apply to a host: the one that its label names, whoever owns the claim.
func PoolOf(v *diagnose.View, p *Profile) *karpenter.Pool {
	type key state.PoolLabel
	return diagnose.Once(v, key(p.pool), func() *karpenter.Pool { return v.PoolLabelled(p.pool) })
}

func surveyOf(v *diagnose.View, label state.PoolLabel) *survey {
	type key state.PoolLabel
	type version struct {
		group state.Group
		book  *rulebook
	}
	return diagnose.Once(v, key(label), func() *survey {
		group, book := v.Group(label), rulebookOf(v)
		return state.Revise(v.Cluster, key(label), version{group, book}, func(earlier *survey) *survey {
			if earlier == nil || earlier.book != book {
				earlier = &survey{}
			}
			s := &survey{book: book, hosts: v.HostsIn(group)}
			s.fill(v.Cluster, earlier)
			return s
		})
	})
}

// fill profiles every host, and takes over those of an earlier survey that have not changed.
func (s *survey) fill(c *state.Cluster, earlier *survey) {
	s.profiles, s.rooms = make([]*Profile, len(s.hosts)), make([]room, 0, len(s.hosts))
	known, at := earlier.hosts, 0
	for i, host := range s.hosts {
		for at < len(known) && known[at].Claim != host.Claim && known[at].Claim.Name <= host.Claim.Name {
			at++
		}
		var p *Profile
		if at < len(known) && known[at] == host {
			p, at = earlier.profiles[at], at+1
		} else {
			p = s.book.profile(c, host)
		}
		s.profiles[i] = p
		if !p.nodeInitialized || p.Leaving || p.notReady || p.instanceTerminating {
			s.unsettled = append(s.unsettled, p)
		}
		if (p.IsDrifted || p.Empty) && p.nodeInitialized && !p.Leaving {
			s.due = append(s.due, p)
		}
		if p.room.node != nil {
			s.rooms = append(s.rooms, p.room)
		}
	}
}
