package kube

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/internal/installation"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// controller is what a source keeps of Karpenter's pods, Deployment and Lease.
type controller map[partKey]*part

type partKey struct {
	kind            karpenter.Kind
	namespace, name string
}

type part struct {
	partKey
	unlisted bool // not yet seen in the list that is being read

	lease, container, node string
	metricsPort            int
	running, started       bool

	holder string // of a Lease: the leader's host name
}

func (c controller) parts(kind karpenter.Kind) []part {
	var parts []part
	for key, p := range c {
		if key.kind == kind {
			parts = append(parts, *p)
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name)) })
	return parts
}

func (c controller) beginList(kind karpenter.Kind) {
	for key, p := range c {
		p.unlisted = p.unlisted || key.kind == kind
	}
}

func (c controller) endList(kind karpenter.Kind) {
	maps.DeleteFunc(c, func(key partKey, p *part) bool { return key.kind == kind && p.unlisted })
}

func (c controller) leaseName() string {
	if parts := append(c.parts(karpenter.KindDeployment), c.parts(karpenter.KindPod)...); len(parts) > 0 {
		return parts[0].lease
	}
	return defaultLeaseName
}

// replicas returns the controller's pods, the leader first. Anybody can run a pod that looks like
// one, so those beside the Deployment are preferred.
func (c controller) replicas() []part {
	pods, deployments, leases := c.parts(karpenter.KindPod), c.parts(karpenter.KindDeployment), c.parts(karpenter.KindLease)
	if len(deployments) > 0 {
		pods = slices.DeleteFunc(pods, func(pod part) bool {
			return !slices.ContainsFunc(deployments, func(d part) bool { return d.namespace == pod.namespace })
		})
	}
	rank := func(pod part) int {
		if slices.ContainsFunc(leases, func(l part) bool { return l.holder != "" && (l.holder == pod.name || l.holder == pod.node) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pods, func(a, b part) int { return rank(a) - rank(b) })
	return pods
}

// learn notes what an object says about the controller, or about the kinds of class in use.
func (s *liveSource) learn(kind karpenter.Kind, o object) {
	var p part
	switch o := o.(type) {
	case *unstructured.Unstructured:
		if kind == karpenter.KindNodePool || kind == karpenter.KindNodeClaim {
			s.learnClass(namedClassKind(o))
		}
		return
	case *coordinationv1.Lease:
		if holder := o.Spec.HolderIdentity; holder != nil {
			p.holder, _, _ = strings.Cut(*holder, "_")
		}
	default:
		container := controllerOf(o)
		if container == nil {
			return
		}
		p.lease, p.container, p.metricsPort = leaseName(container), container.Name, metricsPort(container)
		if pod, ok := o.(*corev1.Pod); ok {
			p.running, p.started = pod.Status.Phase == corev1.PodRunning, pod.Spec.NodeName != ""
			if pod.Spec.HostNetwork {
				p.node = pod.Spec.NodeName
			}
		}
	}
	p.partKey = partKey{kind, o.GetNamespace(), o.GetName()}
	known := p // a copy, so that only the controller's objects cost an allocation
	s.update(func() {
		s.controller[known.partKey] = &known
		s.checkLeaseName()
	})
}

func (s *liveSource) unlearn(kind karpenter.Kind, o object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.controller, partKey{kind, o.GetNamespace(), o.GetName()})
}

func (s *liveSource) learnClass(ref schema.GroupKind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.classRefs[ref] {
		return
	}
	if s.classRefs[ref] = true; !s.served.has(ref) {
		s.classesPending, s.rediscover = true, true
		s.nudge()
	}
}

// checkLeaseName is called with the lock held.
func (s *liveSource) checkLeaseName() {
	leases := s.feeds[schema.GroupKind{Group: coordinationv1.GroupName, Kind: string(karpenter.KindLease)}]
	if leases != nil && leases.selector != leaseSelector(s.controller.leaseName()) {
		s.leasePending = true
		s.nudge()
	}
}

func metricsPort(container *corev1.Container) int {
	for _, port := range container.Ports {
		if strings.Contains(port.Name, "metrics") && !strings.Contains(port.Name, "webhook") {
			return int(port.ContainerPort)
		}
	}
	setting, _ := installation.Setting(container, "METRICS_PORT")
	port, _ := strconv.Atoi(setting)
	return cmp.Or(port, 8080)
}
