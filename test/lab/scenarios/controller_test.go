package scenarios

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	f "github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// outage has a controller in a crash loop, while every pool still says Ready.
var outage = scenario{
	name: "outage",
	play: func(c *stage) {
		c.faults(map[string]world.Fault{"slow": {Kubelet: world.NeverJoins}, "late": {Kubelet: world.NoNetwork}})
		c.Apply(Class("default"), Pool("shop"), Pool("slow"), Pool("late"))
		c.demand("slow", "late")
		c.occupy("shop")
		c.Claim("slow", "Launched", "True")
		c.Claim("late", "Initialized", "NodeNotReady")
		c.Crash()

		// Both machines come up with nobody left to notice.
		c.faults(nil)
		c.Report(c.node("late").Name, Condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"))
		c.Apply(Class("added"))
		c.sleepUntil(time.Now().Add(stuckAfter))
		// These come last: with the Lease silent, they are what dates a recording.
		c.Apply(App("checkout", On("shop"), Request("cpu", "6")), App("kiosk", On("shop"), Select(Arch, "arm64")))
		c.Unschedulable("checkout", "kiosk")
	},
	cases: []question{
		overview().finds(f.ControllerDown).says("CrashLoopBackOff").because("the only replica crashes"),
		pods("checkout").finds(f.ControllerDown).because("a pool fits, and nobody launches"),
		pods("kiosk").finds(f.PodRequirementConflict).because("it would wait with a working controller too"),
		class("added").finds(f.NodeClassStale).because("nobody gave the new class a status"),
		claim("<claim shop>").never("launch.", "registration.", "initialization.").because("running nodes are not harmed"),
		pool("slow").finds(f.RegistrationIncomplete).never("registration.node_missing").because("its Node is there, though the claim still says NodeNotFound"),
		pool("late").finds(f.InitializationIncomplete).never("initialization.node_not_ready").because("its Node is Ready, though the claim still says NodeNotReady"),
	},
}
