package simulate

import (
	"cmp"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
)

// templateInfo is what one cluster's rules make of a template, so that moving one of its pods looks nothing up.
type templateInfo struct {
	// counters and forScores count its pods.
	counters, forScores []*counter
	// softSpreads are those that kube-scheduler scores its pods by, once scored is set.
	softSpreads []softSpread
	// shape is that of its pods without volumes, once one may move.
	shape *shape
	// eviction is known once ruled is set. It leaves out a PDB that is the only one, and that allows evictions.
	eviction podRules
	// blockedBy is its only PDB, if that can never allow one.
	blockedBy *state.PDB

	// left is set once one of its pods has left the node where the view shows it.
	left                      bool
	scored, ownSpreads, ruled bool
}

var uncounted = &templateInfo{}

func (c *Cluster) entryFor(template *state.Template) *templateInfo {
	entry := c.templates[template]
	if entry == nil {
		entry = c.entrySpace.new(templateInfo{})
		c.templates[template] = entry
	}
	return entry
}

// templateOf makes no entry: where each pending pod has a template of its own, those would cost more than the answer.
func (c *Cluster) templateOf(p *PodInfo) *templateInfo {
	if p.entry == nil && len(c.templates) > 0 {
		p.entry = c.templates[p.Template]
	}
	return cmp.Or(p.entry, uncounted)
}

// ownEntry is [Cluster.templateOf] for a caller that adds to it.
func (c *Cluster) ownEntry(p *PodInfo) *templateInfo {
	if p.entry == nil {
		p.entry = c.entryFor(p.Template)
	}
	return p.entry
}

// evictionOf takes the pod's entry, and visits the pod only to fill that in.
func (c *Cluster) evictionOf(pod *state.Pod, entry *templateInfo) *podRules {
	if entry.ruled {
		return &entry.eviction
	}
	entry.ruled, entry.eviction = true, *c.rulebook().rulesOf(c.view.Cluster, pod.Template)
	if pdbs := entry.eviction.pdbs; len(pdbs) == 1 {
		if pdb := c.view.PDBs()[pdbs[0]]; blocksFully(pdb) {
			entry.blockedBy = pdb
		}
		if !c.closedPDBs().has[pdbs[0]] {
			entry.eviction.pdbs = nil
		}
	}
	return &entry.eviction
}
