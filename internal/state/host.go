package state

import "github.com/karpentermcp/karpenter-mcp/pkg/karpenter"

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
func (c *Cluster) Host(claim *karpenter.Claim) Host {
	host := Host{Claim: claim, Node: c.NodeOf(claim)}
	if host.Node != nil {
		host.Load = c.load(host.Node.Name)
	} else {
		host.Load = c.load(claim.NodeName)
	}
	return host
}

// Hosts joins every claim, in order of the claims' names.
func (c *Cluster) Hosts() []Host {
	type all struct{}
	return Memo(c, all{}, func() []Host {
		hosts := make([]Host, len(c.Claims()))
		for i, claim := range c.Claims() {
			hosts[i] = c.Host(claim)
		}
		return hosts
	})
}

// HostsOf returns the hosts whose claims carry a pool's label, which is how Karpenter counts them.
func (c *Cluster) HostsOf(pool *karpenter.Pool) []Host {
	type label struct{ key, value string }
	type byLabel struct{}
	return Memo(c, byLabel{}, func() map[label][]Host {
		groups := map[label][]Host{}
		for _, host := range c.Hosts() {
			of := label{karpenter.LabelNodePool, host.Claim.Pool.Label}
			if host.Claim.Type.Kind == "Machine" {
				of.key = karpenter.LabelProvisioner
			}
			groups[of] = append(groups[of], host)
		}
		return groups
	})[label{pool.Label(), pool.Name}]
}

// FindClaim returns the claim that has a name, node name, instance ID or provider ID.
func (c *Cluster) FindClaim(name string) *karpenter.Claim {
	if claim := c.Claim(name); claim != nil || name == "" {
		return claim
	}
	node := c.Node(name)
	for _, claim := range c.Claims() {
		if node != nil && claim.IsNode(node.Name, node.ProviderID) ||
			node == nil && (claim.NodeName == name || claim.ProviderID == name || claim.InstanceID() == name) {
			return claim
		}
	}
	return nil
}
