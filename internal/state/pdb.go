package state

import (
	"maps"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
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
		pdb.anchor.key = slices.MaxFunc(slices.Sorted(maps.Keys(selector.MatchLabels)), func(a, b string) int { return specificity(a) - specificity(b) })
		pdb.anchor.value = selector.MatchLabels[pdb.anchor.key]
	}
	return pdb
}

// specificity ranks the usual label keys by how few workloads share a value. It affects only speed.
func specificity(key string) int {
	return slices.Index([]string{"app.kubernetes.io/name", "app", "release", "app.kubernetes.io/instance"}, key)
}

// PDBs returns the PDBs of a namespace, or of all for "".
func (c *Cluster) PDBs(namespace string) []*PDB {
	return slices.Collect(c.pdbs.under(within(namespace)))
}

// PDB returns one PDB.
func (c *Cluster) PDB(namespace, name string) *PDB { return c.pdbs.get(key(namespace, name)) }

// PDBsOver returns the PDBs that select a template's pods, by name. It costs a lookup for each label.
func (c *Cluster) PDBsOver(template *Template) []*PDB {
	type byAnchor struct{}
	anchored := Memo(c, byAnchor{}, func() map[labelIn][]*PDB {
		anchored := make(map[labelIn][]*PDB, c.pdbs.rows.Len())
		for pdb := range c.pdbs.under("") {
			anchored[pdb.anchor] = append(anchored[pdb.anchor], pdb)
		}
		return anchored
	})
	var over []*PDB
	try := func(anchor labelIn) {
		for _, pdb := range anchored[anchor] {
			if pdb.Selects(template) {
				over = append(over, pdb)
			}
		}
	}
	try(labelIn{namespace: template.Namespace})
	for key, value := range template.Labels {
		try(labelIn{template.Namespace, key, value})
	}
	slices.SortFunc(over, func(a, b *PDB) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(over)
}
