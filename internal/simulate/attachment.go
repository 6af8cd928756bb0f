package simulate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/view"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// attachment is a volume that counts against a node's limit for its driver.
type attachment struct{ driver, namespace, claim string }

// migratedDrivers are the CSI drivers that stand in for Kubernetes' own provisioners of disks.
var migratedDrivers = map[string]string{
	"kubernetes.io/aws-ebs":    "ebs.csi.aws.com",
	"kubernetes.io/azure-disk": "disk.csi.azure.com",
	"kubernetes.io/gce-pd":     "pd.csi.storage.gke.io",
}

// driverOf takes a claim that may be nil, if it is yet to be made.
func driverOf(v *view.Reading, claim *state.VolumeClaim, volume state.PodVolume) string {
	var className string
	switch {
	case claim != nil && claim.Volume != "":
		return lo.FromPtr(v.Volume(claim.Volume)).Driver
	case claim != nil:
		className = lo.FromPtr(claim.StorageClass)
	case volume.Ephemeral:
		className = orDefaultClass(v, volume.StorageClass)
	}
	class := v.StorageClass(className)
	if class == nil {
		return ""
	}
	return cmp.Or(migratedDrivers[class.Provisioner], class.Provisioner)
}

// surelyAttachable is how many volumes the machines with the fewest slots take. Up to it, a CSINode
// that was not read cannot change a verdict.
const surelyAttachable = 3

// canAttach reports whether a node takes a pod's volumes. Karpenter knows no limit for a node that is yet to join.
func (c *Cluster) canAttach(n *ExistingNode, p *PodInfo) bool {
	if len(p.volumes.attachments) == 0 || n.launched || n.Node == nil {
		return true
	}
	limits := c.view.CSINode(n.Node.Name)
	if limits == nil && !c.view.Unread(karpenter.KindCSINode) {
		return true
	}
	all := slices.Clone(c.volumesOf(p.Pod).attachments)
	for _, pod := range n.pods {
		all = append(all, c.volumesOf(pod).attachments...)
	}
	for driver, count := range lo.CountValuesBy(lo.Uniq(all), func(a attachment) string { return a.driver }) {
		if limits == nil {
			if count > surelyAttachable && !c.view.Read(karpenter.KindCSINode) {
				c.Assumed |= AssumedAttachments
			}
		} else if limit, limited := limits.Limits[driver]; limited && count > limit {
			return false
		}
	}
	return true
}
