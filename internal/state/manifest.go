package state

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Manifest is one of Karpenter's objects as the cluster has it, redacted. Copy it before changing it.
type Manifest = *unstructured.Unstructured

// manifest keeps a pool or class whole, since edits are compared field by field. Claims are many
// and seldom shown, so they are packed.
type manifest struct {
	whole  Manifest
	packed []byte
}

var packers = sync.Pool{New: func() any {
	packer, _ := flate.NewWriter(io.Discard, flate.BestSpeed)
	return packer
}}

func keepManifest(object Manifest, pack bool) manifest {
	if !pack {
		return manifest{whole: object}
	}
	packer, _ := packers.Get().(*flate.Writer)
	defer packers.Put(packer)
	var packed bytes.Buffer
	packer.Reset(&packed)
	if json.NewEncoder(packer).Encode(object.Object) != nil || packer.Close() != nil {
		return manifest{whole: object}
	}
	return manifest{packed: bytes.Clone(packed.Bytes())}
}

// Manifest returns the manifest of a pool, claim, class or overlay.
func (c *Cluster) Manifest(object *karpenter.Object) Manifest {
	kept := c.manifests.get(karpenterKey(object.Type.GroupKind(), object.Name))
	if kept.packed == nil {
		return kept.whole
	}
	unpacked := &unstructured.Unstructured{}
	if encoded, err := io.ReadAll(flate.NewReader(bytes.NewReader(kept.packed))); err != nil || unpacked.UnmarshalJSON(encoded) != nil {
		return nil
	}
	return unpacked
}
