package scheduling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/diagnose"
	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/requirement"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// volumeHome is the one node whose disk holds a volume. No new node can help its pod.
type volumeHome struct {
	claim, volume string
	node          requirement.Constraint
}

// namesOneNode knows the labels with which Kubernetes and the drivers of local disks name a node.
func namesOneNode(c requirement.Constraint) bool {
	values, _ := c.Values()
	return len(values) == 1 && slices.Contains([]string{"hostname", "node", "nodename", "nodeid"}, c.Key[strings.LastIndexByte(c.Key, '/')+1:])
}

func (home *volumeHome) finding(v *diagnose.View, pod Pod) finding.Finding {
	values, _ := home.node.Values()
	f := aboutPod(pod, finding.PodVolumeZoneConflict, true,
		fmt.Sprintf("needs the PersistentVolumeClaim %s, whose volume is on the disk of node %s", text.Value(home.claim), text.Value(values[0])))
	f.Add("PersistentVolume/"+home.volume, "nodeAffinity", home.node.String())
	if node, exists := lo.Find(v.Nodes(), func(node *state.Node) bool { return node.Labels[home.node.Key] == values[0] }); exists {
		f.Summary += ", so no new node can help."
		f.Fix = "Make room for the pod on that node, or mend what the scheduler says of it."
		if !node.Deleted.IsZero() {
			f.Fix = "That node is being deleted. Save the data now if it matters; then delete the claim and the pod."
		}
		return f
	}
	f.Summary += ". That node is gone, and no new one can take its place."
	f.Fix = "If the data can be lost or restored, delete the claim and then the pod, so that a new volume is made."
	return f
}
