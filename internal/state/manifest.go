package state

import (
	"bytes"
	"encoding/json"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "sigs.k8s.io/json"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Manifest is one of Karpenter's objects as the cluster has it, redacted. Copy it before changing it.
type Manifest = *unstructured.Unstructured

// manifest keeps a pool or class whole, since edits are compared field by field. Claims are many
// and seldom shown, so they are packed.
type manifest struct {
	whole  Manifest
	packed []byte
	// like is what the packing refers to: an earlier claim, which has nearly all of its words.
	like *s2.Dict
}

// packer takes the first claim that it sees for the dictionary of all.
type packer struct{ like atomic.Pointer[s2.Dict] }

func (p *packer) pack(claim Manifest) manifest {
	encoded, err := json.Marshal(claim.Object)
	if err != nil {
		return manifest{whole: claim}
	}
	like := p.like.Load()
	if like == nil {
		if like = s2.MakeDict(encoded, nil); like == nil {
			return manifest{whole: claim}
		}
		p.like.Store(like)
	}
	return manifest{packed: bytes.Clone(like.Encode(nil, encoded)), like: like}
}

// Manifest returns the manifest of a pool, claim, class or overlay.
func (c *Cluster) Manifest(object *karpenter.Object) Manifest {
	kept := c.manifests.get(karpenterKey(object.Type.GroupKind(), object.Name))
	if kept.packed == nil {
		return kept.whole
	}
	unpacked := &unstructured.Unstructured{}
	if encoded, err := kept.like.Decode(nil, kept.packed); err != nil || kjson.UnmarshalCaseSensitivePreserveInts(encoded, &unpacked.Object) != nil {
		return nil
	}
	return unpacked
}
