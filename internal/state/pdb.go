package state

import (
	"reflect"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// PDB is a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	Generation      int64
	Spec            policyv1.PodDisruptionBudgetSpec
	Status          policyv1.PodDisruptionBudgetStatus
	Selector        labels.Selector

	// anchor is a label that every selected pod has, if the selector names one.
	anchor labelIn
}

type labelIn struct{ namespace, key, value string }

// Key names the PDB in a sentence: "apps/web".
func (p *PDB) Key() string { return key(p.Namespace, p.Name) }

// Ref names the PDB as a finding's subject.
func (p *PDB) Ref() string { return "PodDisruptionBudget/" + p.Key() }

// Selects reports whether the PDB covers a template's pods.
func (p *PDB) Selects(template *Template) bool {
	return p.Namespace == template.Namespace && p.Selector.Matches(labels.Set(template.Labels))
}

func reducePDB(source *policyv1.PodDisruptionBudget) *PDB {
	pdb := &PDB{Namespace: source.Namespace, Name: source.Name, Generation: source.Generation, Spec: source.Spec, Status: source.Status}
	pdb.anchor.namespace = source.Namespace
	var err error
	if pdb.Selector, err = metav1.LabelSelectorAsSelector(source.Spec.Selector); err != nil {
		pdb.Selector = labels.Nothing()
	}
	if selector := source.Spec.Selector; selector != nil && len(selector.MatchLabels) > 0 {
		pdb.anchor.key = mostSpecific(selector.MatchLabels)
		pdb.anchor.value = selector.MatchLabels[pdb.anchor.key]
	}
	return pdb
}

func (t *tables) writePDB(u update) {
	if before, after := replace(&t.pdbs, u.key(), u.value); before == nil || after == nil || !reflect.DeepEqual(before.Spec.Selector, after.Spec.Selector) {
		t.revise(PDBSelectors)
	}
}

// PDBs returns every PDB, by namespace and name. Each keeps its place for a revision of [PDBSelectors].
func (c *Cluster) PDBs() []*PDB {
	type all struct{}
	return Remember(c, all{}, c.Revision(karpenter.KindPDB), c.pdbs.values)
}

// PDB returns one PDB.
func (c *Cluster) PDB(namespace, name string) *PDB { return c.pdbs.get(key(namespace, name)) }

// PDBsOver returns the places in [Cluster.PDBs] of those that select a template's pods, in order.
// It costs a lookup for each label.
func (c *Cluster) PDBsOver(template *Template) []int32 {
	type byAnchor struct{}
	pdbs := c.PDBs()
	anchored := Remember(c, byAnchor{}, c.Revision(PDBSelectors), func() map[labelIn][]int32 {
		anchored := make(map[labelIn][]int32, len(pdbs))
		for place, pdb := range pdbs {
			anchored[pdb.anchor] = append(anchored[pdb.anchor], int32(place))
		}
		return anchored
	})
	var over []int32
	try := func(anchor labelIn) {
		for _, place := range anchored[anchor] {
			if pdbs[place].Selects(template) {
				over = append(over, place)
			}
		}
	}
	try(labelIn{namespace: template.Namespace})
	for key, value := range template.Labels {
		try(labelIn{template.Namespace, key, value})
	}
	slices.Sort(over)
	return slices.Compact(over)
}
