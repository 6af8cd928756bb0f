package state

import (
	"fmt"
	"math"
	"slices"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Host is a claim joined with its node and that node's pods.
type Host struct {
	Claim *karpenter.Claim
	// Node is nil until the machine has joined, and when nodes were not read.
	Node *Node
	// Load is never nil.
	Load *Load
}

// Name is the node's name, or the claim's while there is no node.
func (h Host) Name() string {
	if h.Node != nil {
		return h.Node.Name
	}
	return h.Claim.Name
}

// Terminating reports whether the claim or its node is being deleted.
func (h Host) Terminating() bool {
	return h.Claim.Terminating() || h.Node != nil && !h.Node.Deleted.IsZero()
}

// Host joins one claim.
func (t *tables) Host(claim *karpenter.Claim) Host {
	host := Host{Claim: claim, Node: t.NodeOf(claim)}
	if host.Node != nil {
		host.Load = t.load(host.Node.Name)
	} else {
		host.Load = t.load(claim.NodeName)
	}
	return host
}

// Hosts returns every host, in order of the claims' names.
func (c *Cluster) Hosts() []Host {
	type all struct{}
	return Memo(c, all{}, c.hosts.values)
}

// HostsOf returns the hosts whose claims carry a pool's label, which is how Karpenter counts them.
func (c *Cluster) HostsOf(pool *karpenter.Pool) []Host {
	type label string
	prefix := poolPrefix(pool.Name, pool.Label() == karpenter.LabelProvisioner)
	return Memo(c, label(prefix), func() []Host { return slices.Collect(c.hostsByPool.under(prefix)) })
}

// HostOfEachType returns, for each instance type and provider that has launched, the host whose node has the least memory.
func (c *Cluster) HostOfEachType() (hosts []Host) {
	for from, found := "", true; found; {
		found = false
		c.hostsByType.rows.Ascend(from, func(_ string, host Host) bool {
			hosts, from, found = append(hosts, host), typePrefix(host.Claim)+"\xff", true
			return false
		})
	}
	return hosts
}

// FindClaim returns the claim that has a name, node name, instance ID or provider ID.
func (c *Cluster) FindClaim(name string) *karpenter.Claim {
	if claim := c.Claim(name); claim != nil {
		return claim
	}
	node := c.Node(name)
	return find(slices.Values(c.claimsKnownAs(name)), func(claim *karpenter.Claim) bool { return node == nil || claim.IsNode(node.Name, node.ProviderID) })
}

// claimsKnownAs looks up an alias, and the provider ID of the node that has it as a name.
func (t *tables) claimsKnownAs(alias string) []*karpenter.Claim {
	claims := slices.Collect(t.claimsByAlias.under(alias + separator))
	if node := t.nodes.get(alias); node != nil {
		claims = slices.AppendSeq(claims, t.claimsByAlias.under(node.ProviderID+separator))
	}
	return claims
}

func poolPrefix(name string, provisioner bool) string {
	if provisioner {
		return name + separator + "provisioner" + separator
	}
	return name + separator + separator
}

func typePrefix(claim *karpenter.Claim) string {
	return claim.InstanceType + separator + claim.Class.Group + separator
}

func (h Host) key() string { return karpenterKey(h.Claim.Type.GroupKind(), h.Claim.Name) }

// places are the tables that hold a host, with its key in each.
func (t *tables) places(h Host) map[*table[Host]]string {
	claim, key := h.Claim, h.key()
	places := map[*table[Host]]string{&t.hosts: key, &t.hostsByPool: poolPrefix(claim.Pool.Label, claim.Type.Kind == "Machine") + key}
	if claim.InstanceType != "" && len(claim.Capacity) > 0 {
		memory := int64(math.MaxInt64)
		if h.Node != nil && h.Node.Capacity.Memory().Value() > 0 {
			memory = h.Node.Capacity.Memory().Value()
		}
		places[&t.hostsByType] = fmt.Sprintf("%s%019d%s", typePrefix(claim), memory, key)
	}
	return places
}

// rejoin replaces the host of a claim that has changed, or whose node or pods have.
func (t *tables) rejoin(before, after *karpenter.Claim) {
	if before != nil {
		if old, found := t.hosts.rows.Get(Host{Claim: before}.key()); found {
			for rows, key := range t.places(old) {
				rows.rows.Delete(key)
			}
		}
	}
	if after != nil {
		host := t.Host(after)
		for rows, key := range t.places(host) {
			rows.rows.Set(key, host)
		}
	}
}

func (t *tables) writeClaim(u update) Change {
	change := writeKarpenter(t, &t.claims, u)
	before, _ := change.Old.(*karpenter.Claim)
	after, _ := change.New.(*karpenter.Claim)
	for _, key := range aliasKeys(before) {
		t.claimsByAlias.rows.Delete(key)
	}
	for _, key := range aliasKeys(after) {
		t.claimsByAlias.rows.Set(key, after)
	}
	if key := karpenterKey(u.kind, u.name); after != nil && after.Progress.Stage != karpenter.StageDone {
		t.starting.rows.Set(key, after)
	} else {
		t.starting.rows.Delete(key)
	}
	t.rejoin(before, after)
	return change
}

func aliasKeys(claim *karpenter.Claim) (keys []string) {
	if claim == nil {
		return nil
	}
	for _, alias := range []string{claim.NodeName, claim.ProviderID, claim.InstanceID()} {
		if alias != "" {
			keys = append(keys, alias+separator+Host{Claim: claim}.key())
		}
	}
	return keys
}

// touch notes the hosts that a node's or pod's change bears on. They are joined again when the next
// generation is published, once however many pods have changed.
func (s *Store) touch(change Change) {
	for _, object := range []any{change.Old, change.New} {
		switch object := object.(type) {
		case *Pod:
			s.touched[object.Node] = true
		case *Node:
			s.touched[object.Name], s.touched[object.ProviderID] = true, true
		}
	}
	if len(s.touched) > maxTouched {
		s.rejoinTouched()
	}
}

// maxTouched bounds what piles up on a server that nobody asks.
const maxTouched = 20_000

func (s *Store) rejoinTouched() {
	for alias := range s.touched {
		for _, claim := range s.draft.claimsKnownAs(alias) {
			if s.draft.hosts.get(Host{Claim: claim}.key()) != s.draft.Host(claim) {
				s.draft.rejoin(claim, claim)
			}
		}
	}
	s.touched = map[string]bool{}
}
