package karpenter

import (
	"cmp"
	"strings"
)

// LinkSource says what ties a claim to its pool.
type LinkSource string

// The values of [LinkSource].
const (
	LinkedByOwner LinkSource = "owner"      // an owner reference names the pool
	LinkedByLabel LinkSource = "label"      // only a label does
	Standalone    LinkSource = "standalone" // nothing does
)

// PoolLink names a claim's pool.
type PoolLink struct {
	Source LinkSource
	// Name is the owner's, or else the label's.
	Name string
	// UID is the owner's, where the reference has one.
	UID string
	// Label is the pool that the claim's label names. Karpenter counts drift and budgets by it, whoever the owner is.
	Label string
}

func readPoolLink(owners *field, labels map[string]string) PoolLink {
	label := cmp.Or(labels[LabelNodePool], labels[LabelProvisioner])
	for _, owner := range each(owners, func(f *field) *field { return f }) {
		kind, version := owner.at("kind").text(), owner.at("apiVersion").text()
		if (kind == "NodePool" || kind == "Provisioner") && (version == "" || strings.HasPrefix(version, Group+"/")) {
			return PoolLink{Source: LinkedByOwner, Name: owner.at("name").word(), UID: owner.at("uid").word(), Label: label}
		}
	}
	if label != "" {
		return PoolLink{Source: LinkedByLabel, Name: label, Label: label}
	}
	return PoolLink{Source: Standalone}
}

// BelongsTo reports whether the claim is the pool's. A pool that was deleted and made again under
// the same name does not get its predecessor's claims, and a Machine never belongs to a NodePool.
func (c *Claim) BelongsTo(pool *Pool) bool {
	replaced := c.Pool.UID != "" && pool.UID != "" && c.Pool.UID != pool.UID
	return c.Pool.Source != Standalone && c.Pool.Name == pool.Name && c.isAlpha() == pool.isAlpha() && !replaced
}

// IsNode reports whether a Node is the claim's machine. The provider ID decides where both have one:
// it is known before registration, and a cloud may give a new machine an old one's name.
func (c *Claim) IsNode(name, providerID string) bool {
	if c.ProviderID != "" && providerID != "" {
		return c.ProviderID == providerID
	}
	return c.NodeName != "" && c.NodeName == name
}

// ClassRef names a class. Before v1, Group and Kind may be empty.
type ClassRef struct {
	Group string
	Kind  string
	Name  string
}

// String is the reference as kubectl takes it, such as "EC2NodeClass/default".
func (r ClassRef) String() string { return cmp.Or(r.Kind, string(KindNodeClass)) + "/" + r.Name }

// matches reports whether the class meets every part that the reference gives.
func (r ClassRef) matches(class *Class) bool {
	return r.Name == class.Name && (r.Kind == "" || r.Kind == class.Type.Kind) && (r.Group == "" || r.Group == class.Type.Group)
}

// Uses reports whether the pool launches from the class. A reference by name alone means an
// AWSNodeTemplate on a Provisioner, and never one on a NodePool.
func (p *Pool) Uses(class *Class) bool { return uses(&p.Object, p.Template.Class, class) }

// Uses reports whether the claim was launched from the class, by the rule of [Pool.Uses].
func (c *Claim) Uses(class *Class) bool { return uses(&c.Object, c.Class, class) }

func uses(user *Object, ref ClassRef, class *Class) bool {
	return ref.matches(class) && (ref.Kind != "" || user.isAlpha() == (class.Type.Kind == "AWSNodeTemplate"))
}
