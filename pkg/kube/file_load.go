package kube

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// load is one reading of a source's files.
type load struct {
	sink   Sink
	listed map[schema.GroupKind]bool // the kinds that the sink was told to begin

	header    *snapshotHeader // the newest of those in saved
	saved     []savedFile
	newest    newest
	read      map[karpenter.Kind]bool
	malformed map[karpenter.Kind][]string
	crds      map[schema.GroupKind]*unstructured.Unstructured
	// namespaces are those of the objects, up to two.
	namespaces []string

	// Whether these matter depends on objects that may come later.
	leases, maybeClasses []object
	leaseNames           map[string]bool
	classKinds           map[schema.GroupKind]bool
}

// savedFile is a snapshot of ours.
type savedFile struct {
	name string
	*snapshotHeader
}

func newLoad(sink Sink) *load {
	return &load{
		sink: sink, listed: map[schema.GroupKind]bool{}, read: map[karpenter.Kind]bool{}, malformed: map[karpenter.Kind][]string{},
		crds: map[schema.GroupKind]*unstructured.Unstructured{}, leaseNames: map[string]bool{defaultLeaseName: true}, classKinds: map[schema.GroupKind]bool{},
	}
}

func (l *load) begin(kind schema.GroupKind) {
	if !l.listed[kind] {
		l.listed[kind] = true
		l.sink.BeginList(kind)
	}
}

func (l *load) put(o object) {
	l.begin(o.GetObjectKind().GroupVersionKind().GroupKind())
	l.sink.Put(o)
}

func (l *load) add(file string, e entry) {
	l.newest.see(e.happened)
	role := karpenter.KindOf(e.kind)
	custom, _ := e.object.(*unstructured.Unstructured)
	if e.namespace != "" && len(l.namespaces) < 2 && !slices.Contains(l.namespaces, e.namespace) {
		l.namespaces = append(l.namespaces, e.namespace)
	}
	switch {
	case e.header != nil:
		l.saved = append(l.saved, savedFile{file, e.header})
		if l.header == nil || e.header.CapturedAt.After(l.header.CapturedAt) {
			l.header = e.header
		}
		for _, kind := range e.header.KindsRead {
			l.read[kind] = true
		}
		return
	case e.malformed != nil:
		l.malformed[role] = append(l.malformed[role], fmt.Sprintf("%s:%d (%s: %v)", file, e.line, e.name, e.malformed))
		return
	case e.finished != nil:
		l.sink.Delete(e.kind, e.finished.GetNamespace(), e.finished.GetName())
	case e.object == nil:
	case e.kind == crdKind:
		l.addCRD(custom)
	case role == "":
		if e.object.GetNamespace() == "" && mayHoldClasses(e.kind.Group) {
			l.maybeClasses = append(l.maybeClasses, e.object)
		}
	case role == karpenter.KindLease:
		if e.object.GetNamespace() != "kube-node-lease" {
			l.leases = append(l.leases, e.object)
		}
	default:
		if role == karpenter.KindNodePool || role == karpenter.KindNodeClaim {
			l.classKinds[namedClassKind(custom)] = true
		} else if controller := controllerOf(e.object); controller != nil {
			l.leaseNames[leaseName(controller)] = true
		}
		l.put(e.object)
	}
	l.read[role] = true
}

// checkOneMoment refuses snapshots that each hold all of a kind, at different times or of different
// clusters. Merged, they would show objects that had been deleted as still there.
func (l *load) checkOneMoment() error {
	for i, later := range l.saved {
		for _, earlier := range l.saved[:i] {
			same := earlier.Context == later.Context && earlier.CapturedAt.Equal(later.CapturedAt)
			if !same && lo.Some(earlier.KindsRead, later.KindsRead) {
				return fmt.Errorf("%s and %s are snapshots of different times or clusters, and do not add up to one: give --snapshot one of them", earlier.name, later.name)
			}
		}
	}
	return nil
}

func (l *load) addCRD(crd *unstructured.Unstructured) {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	if scope, _, _ := unstructured.NestedString(crd.Object, "spec", "scope"); scope != "Namespaced" {
		l.crds[schema.GroupKind{Group: group, Kind: kind}] = trimCRD(crd)
	}
}

// trimCRD keeps only the name of a definition's metadata, and drops its webhook's address and certificate.
func trimCRD(crd *unstructured.Unstructured) *unstructured.Unstructured {
	crd.Object["metadata"] = map[string]any{"name": crd.GetName()}
	unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
	return crd
}

func (l *load) finish() {
	for _, lease := range l.leases {
		if l.leaseNames[lease.GetName()] {
			l.put(lease)
		}
	}
	for _, class := range l.maybeClasses {
		if isClassKind(class.GetObjectKind().GroupVersionKind().GroupKind(), l.classKinds) {
			l.read[karpenter.KindNodeClass] = true
			l.put(class)
		}
	}
	l.leases, l.maybeClasses = nil, nil
	maps.DeleteFunc(l.crds, func(kind schema.GroupKind, _ *unstructured.Unstructured) bool {
		return karpenter.KindOf(kind) == "" && !isClassKind(kind, l.classKinds)
	})
	for kind := range l.listed {
		l.sink.EndList(kind)
	}
}

const ofOneNamespace = "the dump has those of one namespace"

// gaps takes a kind with no object as unread, unless a snapshot of ours says that it was read.
func (l *load) gaps() []Gap {
	var gaps []Gap
	for _, kind := range allKinds {
		recorded := -1
		if l.header != nil {
			recorded = slices.IndexFunc(l.header.Gaps, func(gap snapshotGap) bool { return gap.Kind == kind })
		}
		switch {
		case len(l.malformed[kind]) > 0:
			gap := malformedGap(kind, l.malformed[kind])
			gap.Partial = l.read[kind]
			gaps = append(gaps, gap)
		case recorded >= 0 && (l.header.Gaps[recorded].Reason != ofOneNamespace || len(l.namespaces) == 1):
			gaps = append(gaps, Gap(l.header.Gaps[recorded]))
		case !l.read[kind]:
			gaps = append(gaps, Gap{Kind: kind, Reason: "none in the dump", Fix: "`karpenter-mcp snapshot` saves every kind, and records which are empty"})
		case kind == karpenter.KindPod && l.header == nil && len(l.namespaces) == 1 && l.read[karpenter.KindNodeClaim]:
			// Karpenter's nodes are for workloads, which the system's namespaces show nothing of.
			system := l.namespaces[0] == "kube-system" || l.namespaces[0] == "karpenter"
			gaps = append(gaps, Gap{Kind: kind, Reason: ofOneNamespace, Fix: "give kubectl -A, or use `karpenter-mcp snapshot`", Partial: !system})
		}
	}
	return gaps
}

func malformedGap(kind karpenter.Kind, objects []string) Gap {
	return Gap{Kind: kind, Reason: "malformed objects were left out", Fix: "correct " + text.List(objects, 3), Partial: true}
}
