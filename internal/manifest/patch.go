package manifest

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

var errNotMergePatch = errors.New(`expected one merge patch in YAML or JSON, such as {"spec":{"limits":{"cpu":200}}}`)

// Patch returns an object as `kubectl patch --type merge` would send it: maps merge, a list
// replaces the whole list, and null removes a field.
func Patch(current *unstructured.Unstructured, patch string) (Object, error) {
	patches, err := Read(patch)
	switch {
	case errors.Is(err, errNone) || err == nil && (len(patches) != 1 || patches[0].Object["op"] != nil):
		return Object{}, errNotMergePatch
	case err != nil:
		return Object{}, err
	}
	before, err := json.Marshal(current.Object)
	if err != nil {
		return Object{}, err
	}
	change, err := json.Marshal(patches[0].Object)
	if err != nil {
		return Object{}, err
	}
	patched := &unstructured.Unstructured{}
	if after, err := jsonpatch.MergePatch(before, change); err != nil || kubejson.Unmarshal(after, &patched.Object) != nil {
		return Object{}, errNotMergePatch
	}
	if patched.GetName() != current.GetName() || patched.GroupVersionKind() != current.GroupVersionKind() {
		return Object{}, fmt.Errorf("a patch cannot change the apiVersion, kind or name of %s/%s; give a whole manifest instead", current.GetKind(), current.GetName())
	}
	return Object{Unstructured: patched}, nil
}
