// Package synthetic makes a large, troubled cluster out of copies of recorded objects, and keeps changing it.
package synthetic

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/karpentermcp/karpenter-mcp/internal/textfile"
	"github.com/karpentermcp/karpenter-mcp/test/controlplane"
)

// Object is typed for a built-in kind, and unstructured for Karpenter's.
type Object interface {
	runtime.Object
	metav1.Object
}

// The proportions of Kubernetes' own limit: 5,000 nodes have 150,000 pods, 100 pools, 3,000 workloads,
// 2,000 PDBs, 5,000 pending pods and 50,000 events.
const (
	nodesPerPool     = 50
	workloadsPerPool = 30
	podsPerNode      = 30
	daemonsPerNode   = 2
	eventsPerNode    = 10
	namespaces       = 40
)

// Shape is what sets a cluster apart from the usual troubled one.
type Shape string

// The shapes.
const (
	// Troubled has drifted pools, closed PDBs, and pending replicas with four causes.
	Troubled Shape = "troubled"
	// Runners has four pending pods a node instead, each with an owner and labels of its own.
	Runners Shape = "runners"
	// AtLimits has every pool at its limit, and pending pods that any of them would take.
	AtLimits Shape = "limits"
	// Loose is one pool of nodes that are two fifths full, held by a budget of zero. Nothing else is wrong.
	Loose Shape = "loose"
)

// Cluster is the same for the same shape and size, but for its times.
type Cluster struct {
	// Metrics is the file of the recorded controller's metrics.
	Metrics string

	shape                   Shape
	nodes, pools, workloads int
	began                   time.Time
	recorded                []*unstructured.Unstructured
	parts
	// newestEvent and podRounds are what churn has changed.
	newestEvent int
	podRounds   map[[2]int]int
}

var pendingPerNode = map[Shape]int{Troubled: 1, Runners: 4, AtLimits: 1, Loose: 0}

// parts are the recorded objects that are copied.
type parts struct {
	pool, class, claim *unstructured.Unstructured
	node               corev1.Node
	pod, daemonPod     corev1.Pod
	event              corev1.Event
}

// New sizes a cluster by its nodes, of which it needs at least a hundred.
func New(shape Shape, nodes int) (*Cluster, error) {
	root, err := controlplane.Root()
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(root, "testdata", "clusters", "healthy")
	recorded, err := readRecording(filepath.Join(folder, "cluster.yaml.gz"))
	if err != nil {
		return nil, err
	}
	if _, known := pendingPerNode[shape]; !known {
		return nil, fmt.Errorf("there is no shape %q: choose from troubled, runners, limits and loose", shape)
	}
	pools := nodes / nodesPerPool
	if pools < 2 {
		return nil, fmt.Errorf("%d nodes are too few: ask for at least %d", nodes, 2*nodesPerPool)
	}
	c := &Cluster{
		shape: shape, nodes: nodes, pools: pools, workloads: pools * workloadsPerPool, began: time.Now().UTC().Truncate(time.Second),
		Metrics: filepath.Join(folder, "metrics.txt.gz"), recorded: recorded, newestEvent: nodes * eventsPerNode, podRounds: map[[2]int]int{},
	}
	if shape == Loose {
		c.pools = 1
	}
	c.pool, c.class, c.claim = c.find("NodePool", "general"), c.find("EC2NodeClass", ""), c.find("NodeClaim", "general-")
	nodeName, _, _ := unstructured.NestedString(c.claim.Object, "status", "nodeName")
	c.node, c.event = typed[corev1.Node](c.find("Node", nodeName)), typed[corev1.Event](c.find("Event", ""))
	c.pod, c.daemonPod = typed[corev1.Pod](c.find("Pod", "storefront-")), typed[corev1.Pod](c.find("Pod", "kube-proxy-"))
	return c, nil
}

func readRecording(path string) ([]*unstructured.Unstructured, error) {
	file, err := textfile.Open(path, 1<<30)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, file); err != nil {
		return nil, err
	}
	return controlplane.Parse(content.String())
}

func (c *Cluster) find(kind, prefix string) *unstructured.Unstructured {
	for _, object := range c.recorded {
		if object.GetKind() == kind && strings.HasPrefix(object.GetName(), prefix) {
			return object
		}
	}
	panic("the recording has no " + kind + " " + prefix)
}

func typed[T any](object *unstructured.Unstructured) (converted T) {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &converted); err != nil {
		panic(err)
	}
	return converted
}

// Objects yields the whole cluster, each object a copy of its own.
func (c *Cluster) Objects() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, group := range []struct {
			count int
			make  func(int) Object
		}{
			{len(c.system()), func(i int) Object { return c.system()[i] }},
			{namespaces, c.namespace},
			{c.pools, c.nodeClass},
			{c.pools, func(p int) Object { return c.nodePool(p, 0) }},
			{c.nodes, func(n int) Object { return c.nodeClaim(n, c.began.Add(-time.Hour)) }},
			{c.nodes, func(n int) Object { return c.kubeNode(n, c.began) }},
			{c.nodes * podsPerNode, func(i int) Object { return c.runningPod(i/podsPerNode, i%podsPerNode) }},
			{c.nodes * pendingPerNode[c.shape], c.pendingPod},
			{c.workloads * 2 / 3, func(w int) Object { return c.pdb(w, !c.mayClose(w)) }},
			{c.nodes * eventsPerNode, func(e int) Object { return c.newEvent(e, c.began.Add(-time.Duration(e%3600)*time.Second)) }},
		} {
			for i := range group.count {
				if !yield(group.make(i)) {
					return
				}
			}
		}
	}
}

// rename gives a copy its identity.
func (c *Cluster) rename(object Object, namespace, name string) {
	object.SetNamespace(namespace)
	object.SetName(name)
	object.SetUID(types.UID("uid-" + name))
	object.SetResourceVersion("")
	object.SetCreationTimestamp(metav1.NewTime(c.began.Add(-24 * time.Hour)))
}

// PoolName is the name of the pth pool, and of its class.
func (c *Cluster) PoolName(p int) string { return fmt.Sprintf("pool-%03d", p%c.pools) }

// ClaimName is the name of the nth claim.
func (c *Cluster) ClaimName(n int) string { return fmt.Sprintf("%s-n%04d", c.PoolName(n), n%c.nodes) }

// Workload is the namespace and name of the wth running workload.
func (c *Cluster) Workload(w int) (namespace, name string) {
	w %= c.workloads
	return namespaceName(w), fmt.Sprintf("service-%04d", w)
}

// PendingWorkload is the namespace and name of the wth workload whose pods wait.
func (c *Cluster) PendingWorkload(w int) (namespace, name string) {
	w %= c.workloads / 10
	return namespaceName(w), fmt.Sprintf("waiting-%04d", w)
}

func namespaceName(i int) string { return fmt.Sprintf("team-%02d", i%namespaces) }

func nodeName(n int) string { return fmt.Sprintf("ip-10-%d-%d-%d.ec2.internal", n%3, n/200, n%200+10) }
