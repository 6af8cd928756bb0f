package disruption

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// survey is the profile of every host of one generation.
type survey struct {
	release
	*pdbList
	// blind is set when there are no pods to go by, and so no node is known to be empty.
	blind    bool
	profiles []*Profile // by claim name
	byPool   map[poolLabel][]*Profile
	rules    *ruleCache
}

// ruleCache holds the podRules of templates, for as long as surveys share their release and selectors.
type ruleCache struct {
	byTemplate sync.Map
	size       atomic.Int64
}

type pdbList struct {
	pdbs []*state.PDB
	// closed says of each PDB that it allows no eviction.
	closed []bool
	// selectors is a digest of which PDBs there are and what they select. A new status leaves it alone.
	selectors uint64
}

// Profiles returns the profile of every host, by claim name.
func Profiles(v *diagnose.View) []*Profile { return surveyOf(v).profiles }

// ProfilesOf returns the profiles of the hosts that carry a pool's label.
func ProfilesOf(v *diagnose.View, pool *karpenter.Pool) []*Profile {
	return surveyOf(v).byPool[labelOf(pool)]
}

// ProfileOf returns the profile of one of the view's hosts.
func ProfileOf(v *diagnose.View, host state.Host) *Profile {
	s := surveyOf(v)
	at, _ := slices.BinarySearchFunc(s.profiles, host.Claim.Name, func(p *Profile, name string) int { return strings.Compare(p.Claim.Name, name) })
	for ; at < len(s.profiles) && s.profiles[at].Claim.Name == host.Claim.Name; at++ {
		if s.profiles[at].Host == host {
			return s.profiles[at]
		}
	}
	return s.profile(host, s.podRules(v.Cluster))
}

// PoolOf returns the pool whose rules apply to a host: the one that its label names, whoever owns the claim.
func PoolOf(v *diagnose.View, p *Profile) *karpenter.Pool {
	type byLabel struct{}
	return state.Memo(v.Cluster, byLabel{}, func() map[poolLabel]*karpenter.Pool {
		pools := map[poolLabel]*karpenter.Pool{}
		for _, pool := range v.Pools() {
			pools[labelOf(pool)] = pool
		}
		return pools
	})[p.pool]
}

func labelOf(pool *karpenter.Pool) poolLabel {
	return poolLabel{pool.Name, pool.Label() == karpenter.LabelProvisioner}
}

func surveyOf(v *diagnose.View) *survey {
	type only struct{}
	return state.Memo(v.Cluster, only{}, func() *survey {
		s := &survey{release: releaseOf(v), blind: v.PodCount() == 0, pdbList: listPDBs(v.Cluster), byPool: map[poolLabel][]*Profile{}}
		latest := state.Remember(v.Cluster, only{}, 0, func() *atomic.Pointer[survey] { return &atomic.Pointer[survey]{} })
		var known []*Profile
		if last := latest.Load(); last != nil && last.release == s.release && last.blind == s.blind && last.selectors == s.selectors {
			known, s.rules = last.profiles, last.rules
		}
		// The cache keeps the templates of pods that are gone, so it starts afresh now and then.
		if s.rules == nil || s.rules.size.Load() > int64(v.PodCount()) {
			s.rules = &ruleCache{}
		}
		s.fill(v.Cluster, known)
		latest.Store(s)
		return s
	})
}

// fill profiles every host, and takes over those of an earlier survey that have not changed.
func (s *survey) fill(c *state.Cluster, known []*Profile) {
	rulesOf := s.podRules(c)
	s.profiles = make([]*Profile, len(c.Hosts()))
	for i, host := range c.Hosts() {
		for len(known) > 0 && known[0].Claim != host.Claim && known[0].Claim.Name <= host.Claim.Name {
			known = known[1:]
		}
		if len(known) > 0 && known[0].Host == host {
			s.profiles[i], known = known[0], known[1:]
		} else {
			s.profiles[i] = s.profile(host, rulesOf)
		}
		pool := s.profiles[i].pool
		s.byPool[pool] = append(s.byPool[pool], s.profiles[i])
	}
}

func (s *survey) podRules(c *state.Cluster) func(*state.Template) podRules {
	var indexOf map[*state.PDB]int32
	return func(template *state.Template) podRules {
		known, _ := s.rules.byTemplate.Load(template)
		rules, found := known.(podRules)
		if found {
			return rules
		}
		if indexOf == nil {
			indexOf = make(map[*state.PDB]int32, len(s.pdbs))
			for i, pdb := range s.pdbs {
				indexOf[pdb] = int32(i)
			}
		}
		rules = podRules{optsOut: s.optOut(template) != OptOut{}, cost: evictionCost(template)}
		if len(s.pdbs) > 0 && s.drains(template) {
			for _, pdb := range c.PDBsOver(template) {
				rules.pdbs = append(rules.pdbs, indexOf[pdb])
			}
		}
		s.rules.byTemplate.Store(template, rules)
		s.rules.size.Add(1)
		return rules
	}
}

var seed = maphash.MakeSeed()

func listPDBs(c *state.Cluster) *pdbList {
	type all struct{}
	return state.Remember(c, all{}, c.Revision(karpenter.KindPDB), func() *pdbList {
		list := &pdbList{pdbs: c.PDBs("")}
		list.closed = make([]bool, len(list.pdbs))
		for i, pdb := range list.pdbs {
			list.closed[i] = pdb.Status.DisruptionsAllowed == 0
			list.selectors = maphash.Comparable(seed, [2]uint64{list.selectors, selectorDigest(pdb)})
		}
		return list
	})
}

func selectorDigest(pdb *state.PDB) uint64 {
	digest := maphash.Comparable(seed, [2]string{pdb.Namespace, pdb.Name})
	selector := pdb.Spec.Selector
	if selector == nil {
		return ^digest
	}
	for key, value := range selector.MatchLabels {
		digest += maphash.Comparable(seed, [3]string{key, "=", value})
	}
	for _, e := range selector.MatchExpressions {
		digest += maphash.Comparable(seed, [3]string{e.Key, string(e.Operator), strings.Join(e.Values, ",")})
	}
	return digest
}
