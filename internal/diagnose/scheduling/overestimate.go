package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/simulate"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// measured is a working node beside what Karpenter expected of it.
type measured struct {
	state.StateNode
	// expected and real are the allocatable, less the DaemonSets that Karpenter counts, and less all of them.
	expected, real catalog.Amounts
	// counted is what those that it counts take, and uncounted are the other pods that go with the node.
	counted   catalog.Amounts
	uncounted []*state.Pod
}

func (t template) measure(v *diagnose.View, host state.StateNode) measured {
	m := measured{StateNode: host}
	i, known := t.Catalog.Find(host.Claim.InstanceType)
	var uncounted catalog.Amounts
	for _, pod := range host.Load.Pods {
		if !pod.Daemon && !pod.Mirror {
			continue
		}
		same := func(other *state.Template) bool {
			return other.Workload == pod.Workload && other.Namespace == pod.Namespace
		}
		sum := &m.counted
		if pod.Mirror || known && !slices.ContainsFunc(t.DaemonsOn(i).Daemons, func(d simulate.Daemon) bool { return same(d.Template) }) && slices.ContainsFunc(v.DaemonSets(), same) {
			sum, m.uncounted = &uncounted, append(m.uncounted, pod)
		}
		for r, amount := range catalog.AmountsOf(pod.Requests, catalog.Amounts{catalog.Pods: 1}) {
			sum[r] += amount
		}
	}
	plenty := catalog.Amounts{catalog.Plenty, catalog.Plenty, catalog.Plenty, catalog.Plenty}
	m.expected, m.real = catalog.AmountsOf(host.Claim.Allocatable, plenty), catalog.AmountsOf(host.Node.Allocatable, plenty)
	for r := range m.real {
		if m.expected[r] == catalog.Plenty {
			m.real[r] = catalog.Plenty
		}
		m.expected[r], m.real[r] = m.expected[r]-m.counted[r], m.real[r]-m.counted[r]-uncounted[r]
	}
	return m
}

// samplesOf returns the newest working node of each of a pool's instance types, the newest first.
func samplesOf(v *diagnose.View, pool *karpenter.Pool) []measured {
	type key struct{ kind, name string }
	type version struct {
		group    state.Group
		template *simulate.NodeClaimTemplate
	}
	t := template{simulate.TemplateOf(v.Reading, pool)}
	return state.Remember(v.Cluster, key{pool.Type.Kind, pool.Name}, version{v.Group(state.LabelOf(pool)), t.NodeClaimTemplate}, func() []measured {
		newest := map[string]state.StateNode{}
		for _, host := range v.StateNodesOf(pool) {
			if other, seen := newest[host.Claim.InstanceType]; host.Node != nil && host.Node.Initialized && (!seen || host.Claim.Created.After(other.Claim.Created)) {
				newest[host.Claim.InstanceType] = host
			}
		}
		samples := lo.MapToSlice(newest, func(_ string, host state.StateNode) measured { return t.measure(v, host) })
		slices.SortFunc(samples, func(a, b measured) int {
			return cmp.Or(b.Claim.Created.Compare(a.Claim.Created), cmp.Compare(a.Claim.Name, b.Claim.Name))
		})
		return samples
	})
}

// lacks returns a resource of which the node has too little for pods that Karpenter expected it to hold.
func (m *measured) lacks(pods *simulate.Load) (corev1.ResourceName, bool) {
	if !holds(m.expected, pods.Amounts) {
		return "", false
	}
	for r, needed := range pods.Amounts {
		if needed > max(m.real[r], 0) {
			return catalog.Resources[r], true
		}
	}
	if len(pods.Devices) == 0 {
		return "", false
	}
	for _, name := range pods.Names() {
		// A node with none at all is not initialized, or has lost its device plugin.
		if expected, actual := amountIn(m.Claim.Allocatable, name), amountIn(m.Node.Allocatable, name); actual > 0 && actual < pods.Devices[name] && pods.Devices[name] <= expected {
			return name, true
		}
	}
	return "", false
}

func amountIn(list corev1.ResourceList, name corev1.ResourceName) int64 {
	return catalog.Amount(name, list[name])
}

// launchesTooSmall is for pods for which Karpenter picks a type whose nodes turn out not to hold them.
func (w *Waiting) launchesTooSmall(v *diagnose.View) *finding.Finding {
	c := w.choice
	t, samples := template{c.Claim.Template}, samplesOf(v, c.Claim.Pool)
	for i := range samples {
		m := &samples[i]
		name, lacks := m.lacks(&c.Load)
		if !lacks || m.Claim.Drifted() {
			continue
		}
		madeForIt := m.Claim.Created.After(w.Since) && amountIn(m.Claim.Requests, name) >= c.Load.Of(name)
		if !w.getsType(m.Claim.InstanceType, madeForIt) {
			continue
		}
		f := aboutPod(w.workload, finding.EstimateTooHigh, madeForIt, fmt.Sprintf("%s. Karpenter expects a new %s of NodePool %s to hold that, and such nodes do not, so it keeps launching nodes that the pod cannot use.",
			requesting(c.PodData, name), text.Value(m.Claim.InstanceType), t.Pool.Name))
		t.explainGap(v, &f, m, name)
		return &f
	}
	return nil
}

// getsType goes by the claims that are on their way, else by the last that was made for the pods, else by price.
func (w *Waiting) getsType(name string, didBefore bool) bool {
	if launched := lo.Filter(w.nominations.claims, func(claim *karpenter.Claim, _ int) bool { return claim.InstanceType != "" }); len(launched) > 0 {
		return lo.EveryBy(launched, func(claim *karpenter.Claim) bool { return claim.InstanceType == name })
	}
	claim := w.choice.Claim
	return didBefore || lo.FirstOrEmpty(claim.Template.Options(&claim.Selection)).Type == name
}

const conditionConsistent = "ConsistentStateFound"

// smallerThanExpected reports a node that does not hold what its claim was made for, or that Karpenter itself finds too small.
func (t template) smallerThanExpected(v *diagnose.View, host state.StateNode) []finding.Finding {
	if host.Node == nil || !host.Node.Initialized {
		return nil
	}
	m, claim := t.measure(v, host), host.Claim
	pods := simulate.Load{Amounts: catalog.AmountsOf(claim.Requests, catalog.Amounts{}), Devices: map[corev1.ResourceName]int64{}}
	for name := range claim.Requests {
		if r := slices.Index(catalog.Resources[:], name); r >= 0 {
			pods.Amounts[r] -= m.counted[r]
		} else {
			pods.Devices[name] = amountIn(claim.Requests, name)
		}
	}
	name, lacks := m.lacks(&pods)
	summary := fmt.Sprintf("Node %s has less %s than the pods need for which Karpenter launched it.", host.Name(), text.Value(string(name)))
	consistent := claim.Conditions.Get(conditionConsistent)
	if !lacks && consistent.False() {
		// Karpenter's own check allows a tenth less.
		name, lacks = lo.Find(pods.Names(), func(name corev1.ResourceName) bool {
			return amountIn(claim.Requests, name) > 0 && float64(amountIn(host.Node.Capacity, name)) < 0.9*float64(amountIn(claim.Capacity, name))
		})
		summary = fmt.Sprintf("Node %s has less %s than Karpenter expected, so a pod that needs most of such a node may never get one.", host.Name(), text.Value(string(name)))
	}
	if !lacks {
		return nil
	}
	f := finding.Finding{Code: finding.EstimateTooHigh, Severity: finding.Warning, Confidence: finding.Confirmed, Subject: claim.Ref(), Summary: summary}
	f.Add(claim.Ref(), "spec.resources.requests", text.Requests(claim.Requests))
	t.explainGap(v, &f, &m, name)
	return []finding.Finding{f}
}

// explainGap names the largest of three differences: in capacity, in what the kubelet reserves, and in DaemonSets.
func (t template) explainGap(v *diagnose.View, f *finding.Finding, m *measured, name corev1.ResourceName) {
	claim, node := m.Claim, m.Node
	spell := func(capacity, allocatable corev1.ResourceList) string {
		return fmt.Sprintf("capacity %s, allocatable %s", new(capacity[name]), new(allocatable[name]))
	}
	f.Add(claim.Ref(), "expected "+text.Value(string(name)), spell(claim.Capacity, claim.Allocatable))
	f.Add(node.Ref(), text.Value(string(name)), spell(node.Capacity, node.Allocatable))
	if consistent := claim.Conditions.Get(conditionConsistent); consistent.False() {
		f.Evidence = append(f.Evidence, v.ConditionEvidence(&claim.Object, consistent))
	}
	taken := func(pod *state.Pod) int64 {
		return lo.Ternary(name == corev1.ResourcePods, 1, amountIn(pod.Requests, name))
	}
	inCapacity := amountIn(claim.Capacity, name) - amountIn(node.Capacity, name)
	inReserved := amountIn(claim.Allocatable, name) - amountIn(node.Allocatable, name) - inCapacity
	owner, path := t.kubeletOwner()
	pages, inPages := unknownHugePages(m.StateNode)
	switch inDaemons := lo.SumBy(m.uncounted, taken); {
	case inDaemons > max(inCapacity, inReserved, 0):
		pod := lo.MaxBy(m.uncounted, func(a, b *state.Pod) bool { return taken(a) > taken(b) })
		f.Add(pod.Template.Ref(), "requests", text.Requests(pod.Requests))
		f.Summary += fmt.Sprintf(" %s takes %s on the node, and Karpenter does not count it.", pod.Template.Ref(), spellAmount(name, taken(pod)))
		f.Fix = lo.Ternary(pod.Mirror, "Karpenter counts no static pod. Add its requests to "+path+".systemReserved in "+text.Value(owner)+".", t.countDaemon(v, pod.Template))
	case name == corev1.ResourcePods:
		f.Summary += " The kubelet runs with a lower maxPods than Karpenter knows of."
		f.Fix = fmt.Sprintf("Set %s.maxPods to %d in %s, or take the lower limit out of the user data or image.", path, amountIn(node.Allocatable, name), text.Value(owner))
	case name == corev1.ResourceMemory && inPages > max(inCapacity, inReserved-inPages, 0):
		f.Add(node.Ref(), "capacity "+text.Value(string(pages)), new(node.Capacity[pages]).String())
		f.Summary += fmt.Sprintf(" The node sets %s aside as huge pages, which Karpenter does not know of.", text.Bytes(inPages))
		f.Fix = declareAsOn(m.StateNode, pages) + " Karpenter then takes them off the allocatable memory."
	case inReserved > inCapacity:
		f.Summary += fmt.Sprintf(" The kubelet reserves %s more than Karpenter knows of, as when the user data or the image sets reservations.", spellAmount(name, inReserved))
		f.Fix = fmt.Sprintf("Give %s in %s the kubeReserved, systemReserved and evictionHard that the kubelet really has: Karpenter does not read user data.", path, text.Value(owner))
	default:
		t.explainCapacity(f, m, name)
	}
}

// unknownHugePages returns the size of page of which a node has most beyond its claim, and how many bytes.
func unknownHugePages(host state.StateNode) (size corev1.ResourceName, most int64) {
	for _, name := range slices.Sorted(maps.Keys(host.Node.Capacity)) {
		if more := amountIn(host.Node.Capacity, name) - amountIn(host.Claim.Capacity, name); more > most && strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			size, most = name, more
		}
	}
	return size, most
}

func (t template) explainCapacity(f *finding.Finding, m *measured, name corev1.ResourceName) {
	class := text.Value(t.Pool.Template.Class.String())
	switch i, known := t.Catalog.Find(m.Claim.InstanceType); {
	case name == corev1.ResourceMemory && known:
		overhead := 1 - float64(amountIn(m.Node.Capacity, name))/float64(t.Catalog.Types[i].MemoryMiB<<20)
		f.Summary += fmt.Sprintf(" The machine's real memory overhead is %.1f%%, and %s is %g.", 100*overhead, overheadSetting, t.Setup().MemoryOverhead)
		f.Fix = fmt.Sprintf("Raise the controller's %s (settings.vmMemoryOverheadPercent in the chart) to at least %g, or request less.", overheadSetting, math.Ceil(1000*overhead)/1000)
	case name == corev1.ResourceEphemeralStorage && known:
		e := t.estimateOf(i, catalog.Storage)
		f.Summary += " Karpenter counts " + text.Value(e.spell(e.whole)+e.origin()) + ", and the kubelet's file system is smaller."
		switch {
		case e.Disk == catalog.InstanceStore:
			f.Fix = "The image did not give the local disks to the kubelet. Use one that does, or remove instanceStorePolicy from " + class + "."
		case e.sizesDevices():
			f.Fix = "Under blockDeviceMappings in " + class + ", list the device that holds the kubelet's files, with the volumeSize that pods need and rootVolume: true."
		default:
			f.Fix = sentenceOf(e.largerDisk(f, 0))
		}
	default:
		f.Fix = "Correct the NodeOverlay, or the setting of " + class + " or its image, that makes the two differ."
	}
}

// countDaemon is the fix for a DaemonSet that runs on a pool's nodes, and that Karpenter does not expect there.
func (t template) countDaemon(v *diagnose.View, running *state.Template) string {
	own, _ := lo.Find(v.DaemonSets(), func(other *state.Template) bool { return other.Ref() == running.Ref() })
	for _, wanted := range simulate.PodDataOf(v.Reading, cmp.Or(own, running).Needs).Terms[0] {
		if !t.Requirements.Has(wanted.Key) && !t.WellKnown(wanted.Key) && !wanted.AllowsAbsent() {
			return fmt.Sprintf("The DaemonSet selects on %s, which nodes get only after they join. Add that label to the template of NodePool %s, so that Karpenter counts it.", text.Value(wanted.String()), t.Pool.Name)
		}
	}
	return "Make the DaemonSet's selector and tolerations match the labels and taints that NodePool " + t.Pool.Name + " declares, so that Karpenter counts it."
}
