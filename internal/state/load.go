package state

import "slices"

// Load is the pods that are bound to one node. A new Load replaces it when any of them changes,
// so its pointer is a version for [Remember].
type Load struct {
	// Pods are in order of namespace and name.
	Pods []*Pod
	// CPU, in millicores, and Memory, in bytes, sum the requests of all the pods.
	CPU, Memory int64
	// Daemons counts the DaemonSet and mirror pods among them, which go with the node.
	Daemons int
}

var noLoad = &Load{}

// Load returns the pods on a node. It is never nil.
func (c *Cluster) Load(node string) *Load { return c.load(node) }

func (t *tables) load(node string) *Load {
	if load := t.loads.get(node); load != nil {
		return load
	}
	return noLoad
}

func (l *Load) count(pod *Pod, sign int) {
	l.CPU += int64(sign) * pod.CPU
	l.Memory += int64(sign) * pod.Memory
	if pod.Daemon || pod.Mirror {
		l.Daemons += sign
	}
}

func (p *Pod) notRunning() bool { return !p.Running || !p.Ready && p.details.restarts != (Restarts{}) }

// NotRunning returns the pods of a namespace, or of all for "", that have a node and have not started, or are unready after a restart.
func (c *Cluster) NotRunning(namespace string) []*Pod {
	return slices.Collect(c.notRunning.under(within(namespace)))
}

func (t *tables) writePod(u update) (before, after *Pod) {
	after, _ = u.value.(*Pod)
	if after == nil {
		before, _ = t.pods.rows.Delete(podNamed(u.namespace, u.name))
	} else {
		before, _ = t.pods.rows.Set(after)
	}
	if before != nil {
		t.unlinkPod(before)
	}
	if after != nil {
		t.linkPod(after)
		t.countReplicas(after, +1)
	}
	// Last, so that an update of a template's only pod leaves the set of templates as it is.
	if before != nil {
		t.countReplicas(before, -1)
	}
	return before, after
}

func (t *tables) linkPod(pod *Pod) {
	t.podsByTemplate.rows.Set(pod)
	if pod.Node == "" {
		t.pending.rows.Set(pod.Key(), pod)
		return
	}
	if pod.notRunning() {
		t.notRunning.rows.Set(pod.Key(), pod)
	}
	load := *t.load(pod.Node)
	if len(load.Pods) > 0 {
		pod.Node = load.Pods[0].Node // one copy of the name
	}
	at, _ := slices.BinarySearchFunc(load.Pods, pod, ByName)
	load.Pods = slices.Concat(load.Pods[:at], []*Pod{pod}, load.Pods[at:])
	load.count(pod, +1)
	t.loads.rows.Set(pod.Node, &load)
}

func (t *tables) unlinkPod(pod *Pod) {
	t.podsByTemplate.rows.Delete(pod)
	if pod.Node == "" {
		t.pending.rows.Delete(pod.Key())
		return
	}
	if pod.notRunning() {
		t.notRunning.rows.Delete(pod.Key())
	}
	load := *t.load(pod.Node)
	if len(load.Pods) == 1 {
		t.loads.rows.Delete(pod.Node)
		return
	}
	at := slices.Index(load.Pods, pod)
	load.Pods = slices.Concat(load.Pods[:at], load.Pods[at+1:])
	load.count(pod, -1)
	t.loads.rows.Set(pod.Node, &load)
}

// NewLoad sums some pods, for a node as it might be.
func NewLoad(pods []*Pod) *Load {
	load := &Load{Pods: slices.Clip(pods)}
	for _, pod := range pods {
		load.count(pod, +1)
	}
	return load
}
