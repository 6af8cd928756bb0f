package harness

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

func TestKarpenterLaunchesWhatAPodNeeds(t *testing.T) {
	c := Start(t, Options{})
	c.Change(func(w *world.World) { w.Faults["mute"] = world.Fault{Kubelet: world.NeverJoins} })
	c.Apply(Class("default"), Pool("mute"), Pool("arm", In(Arch, "arm64"), Template(`startupTaints: [{key: cni, effect: NoExecute}]`)),
		App("web", On("arm"), Replicas(2), Request("cpu", "3"), Apart), App("lost", On("mute")))
	c.Settle("web")

	claims := c.Claims("arm")
	require.Len(t, claims, 2)
	require.Equal(t, "c7g.xlarge", claims[0].Labels[InstanceType])
	c.Claim("mute", "Launched", "True")
	require.Empty(t, c.Claim("mute", "Registered", "NodeNotFound").Status.NodeName)
	require.Contains(t, string(c.Metrics()), `offering_price_estimate{capacity_type="spot",instance_type="c7g.xlarge",zone="us-east-1a"} 0.058`)
}
