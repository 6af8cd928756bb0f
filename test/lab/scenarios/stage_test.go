package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// A little more than the product lets one stage of a claim, or a class without status or an untried pod, take.
const (
	stuckAfter = 3*time.Minute + 5*time.Second
	staleAfter = time.Minute + 5*time.Second
)

// trouble is every family that says that something is broken.
var trouble = []string{"launch.", "registration.", "initialization.", "nodeclass.", "image.", "reservation.", "nodepool.", "pod.", "drift.", "termination.", "repair.", "controller."}

// occupy gives each pool one App of its own name, and waits for their nodes.
func (c *stage) occupy(pools ...string) {
	c.t.Helper()
	c.demand(pools...)
	c.Settle(pools...)
}

// demand gives each pool one App of its own name.
func (c *stage) demand(pools ...string) {
	c.t.Helper()
	for _, name := range pools {
		c.Apply(App(name, On(name)))
	}
}

func (c *stage) faults(byPool map[string]world.Fault) {
	c.Change(func(w *world.World) { w.Faults = byPool })
}

// first waits for a pool's first claim.
func (c *stage) first(pool string) *karpv1.NodeClaim {
	c.t.Helper()
	var claims []karpv1.NodeClaim
	c.Wait("a claim of "+pool, func() bool { claims = c.Claims(pool); return len(claims) > 0 })
	return &claims[0]
}

// node names the Node of a pool's first claim, for a patch.
func (c *stage) node(pool string) *corev1.Node {
	c.t.Helper()
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: c.Claim(pool, "Registered", "True").Status.NodeName}}
}

// event waits for Karpenter to say something about an object whose name has a prefix, and returns the name.
func (c *stage) event(reason, prefix, words string) (name string) {
	c.t.Helper()
	c.Wait(fmt.Sprintf("a %s event about %s that says %q", reason, prefix, words), func() bool {
		events := c.Events(reason)
		i := slices.IndexFunc(events, func(e corev1.Event) bool {
			return e.Source.Component == "karpenter" && strings.HasPrefix(e.InvolvedObject.Name, prefix) && strings.Contains(e.Message, words)
		})
		if i >= 0 {
			name = events[i].InvolvedObject.Name
		}
		return i >= 0
	})
	return name
}

// deletedClaim waits for a claim that Karpenter deleted at launch, which only an event still names.
func (c *stage) deletedClaim(pool string) string {
	c.t.Helper()
	name := c.event("InsufficientCapacityError", pool+"-", "")
	c.gone(name)
	return name
}

func (c *stage) gone(claim string) {
	c.t.Helper()
	c.Wait(claim+" to go", func() bool {
		return !slices.ContainsFunc(c.Claims(""), func(other karpv1.NodeClaim) bool { return other.Name == claim })
	})
}

// drifted waits until every claim of a pool has drifted for a reason.
func (c *stage) drifted(pool, reason string) {
	c.t.Helper()
	c.Wait(pool+" to show "+reason, func() bool {
		claims := c.Claims(pool)
		return len(claims) > 0 && !slices.ContainsFunc(claims, func(claim karpv1.NodeClaim) bool { return !Has(&claim, "Drifted", reason) })
	})
}

// timeOut moves a claim's wait for its node back past Karpenter's 15 minutes, and waits for Karpenter to delete it.
func (c *stage) timeOut(claim *karpv1.NodeClaim) {
	c.t.Helper()
	c.Wait(claim.Name+" to time out", func() bool {
		claims := c.Claims(claim.Labels[karpv1.NodePoolLabelKey])
		i := slices.IndexFunc(claims, func(other karpv1.NodeClaim) bool { return other.UID == claim.UID })
		if i >= 0 && claims[i].DeletionTimestamp == nil {
			for j := range claims[i].Status.Conditions {
				claims[i].Status.Conditions[j].LastTransitionTime = metav1.NewTime(claim.CreationTimestamp.Add(-16 * time.Minute))
			}
			_ = c.Client.Status().Update(c.t.Context(), &claims[i]) // a conflict is tried again
		}
		return i < 0
	})
}

// keepLooking edits an idle pool until stop is called. In a cluster that stands
// still, Karpenter looks for consolidation only every five minutes.
func (c *stage) keepLooking() (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	idle := Pool("idle")
	var editor sync.WaitGroup
	editor.Go(func() {
		for weight := int32(1); ctx.Err() == nil; weight = weight%100 + 1 {
			idle.Spec.Weight = &weight
			_ = c.Plane.Apply(ctx, idle) // the next edit makes up for a lost one
			select {
			case <-ctx.Done():
			case <-time.After(5 * time.Second):
			}
		}
	})
	return func() { cancel(); editor.Wait() }
}

// sleepUntil lets real time pass, where age is what turns waiting into a fault.
func (c *stage) sleepUntil(moment time.Time) {
	select {
	case <-time.After(time.Until(moment)):
	case <-c.t.Context().Done():
		require.NoError(c.t, c.t.Context().Err())
	}
}

// freezeNow is a budget of no nodes whose daily window opened one to two hours ago and lasts eight.
func freezeNow(reasons string) PoolOption {
	hour := time.Now().UTC().Add(-time.Hour).Hour()
	return Disruption(fmt.Sprintf(`budgets: [{nodes: "10%%"}, {nodes: "0", schedule: "0 %d * * *", duration: 8h, reasons: [%s]}]`, hour, reasons))
}
