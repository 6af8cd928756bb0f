package simulate

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
)

// labelTest is what pods ask of a node's labels. Many workloads ask the same, and settling asks it of
// each node thousands of times, so the verdicts are kept. A node's labels never change in a [Cluster].
type labelTest struct {
	// A node must meet one of each.
	terms, places []requirement.Set
	verdicts      map[*nodeGroup][]labelVerdict
}

type labelVerdict uint8

const (
	untested labelVerdict = iota
	labelsMet
	labelsUnmet
)

type labelTestKey struct {
	terms   uint64
	volumes string
}

// termsKey is the same for equal terms. Their String is for people, and shortens long lists.
func termsKey(terms ...requirement.Set) uint64 {
	return maphash.String(seed, fmt.Sprintf("%#v", terms))
}

// nodeTests are what a cluster makes of the pods that have one relaxation, and their volumes in the same places.
type nodeTests struct {
	// ofTerms is kube-scheduler's test of labels, and ofSteps are Karpenter's by node step.
	ofTerms *labelTest
	ofSteps []*labelTest
	// ignored is set when Karpenter would launch nothing for such a pod, once it is pending.
	ignored *Ignored
	// choice is filled on first use.
	choice *groupChoice
}

type nodeTestsKey struct {
	relaxation *relaxation
	volumes    string
}

func (c *Cluster) nodeTestsOf(d *PodData, volumes *Volumes) *nodeTests {
	key := nodeTestsKey{d.relaxation, volumes.signature}
	tests := c.testsOfPods[key]
	if tests == nil {
		tests = &nodeTests{
			ofTerms: c.labelTest(volumes, d.termsKeys[0], d.terms...), ignored: IgnoredSpec(c.view, d),
			ofSteps: lo.Map(d.nodeSteps, func(s nodeStep, _ int) *labelTest { return c.labelTest(volumes, s.wantedKey, s.wanted) }),
		}
		c.testsOfPods[key] = tests
	}
	return tests
}

func (c *Cluster) labelTest(volumes *Volumes, termsKey uint64, terms ...requirement.Set) *labelTest {
	key := labelTestKey{termsKey, volumes.signature}
	if c.labelTests[key] == nil {
		c.labelTests[key] = &labelTest{terms: terms, places: volumes.Places, verdicts: map[*nodeGroup][]labelVerdict{}}
	}
	return c.labelTests[key]
}

// groupTest is a test of one group's nodes. It holds until the group launches another.
type groupTest struct {
	test     *labelTest
	group    *nodeGroup
	verdicts []labelVerdict
}

func (t *labelTest) of(g *nodeGroup) groupTest {
	verdicts := t.verdicts[g]
	if missing := len(g.hosts) - len(verdicts); missing > 0 {
		all := !g.launched && g.variety.allMeetOne(t.terms) && g.variety.allMeetOne(t.places)
		verdicts = append(verdicts, slices.Repeat([]labelVerdict{lo.Ternary(all, labelsMet, untested)}, missing)...)
		t.verdicts[g] = verdicts
	}
	return groupTest{t, g, verdicts}
}

func (t *labelTest) metBy(n *ExistingNode) bool {
	test := t.of(n.group)
	return test.metAt(n.at)
}

func (t *groupTest) metAt(place int) bool {
	if t.verdicts[place] == untested {
		labels := t.group.labelsAt(place)
		t.verdicts[place] = lo.Ternary(metByOne(t.test.terms, labels) && metByOne(t.test.places, labels), labelsMet, labelsUnmet)
	}
	return t.verdicts[place] == labelsMet
}
