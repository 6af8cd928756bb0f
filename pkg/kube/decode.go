package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var errMalformedValue = errors.New("a time, quantity or other value is malformed")

// decodeJSON returns an object of a built-in kind typed, and any other unstructured. The error
// never quotes the object's values.
func decodeJSON(kind schema.GroupVersionKind, data []byte) (object, error) {
	var decoded object
	var err error
	if r, ok := builtinFor(karpenter.KindOf(kind.GroupKind())); !ok {
		custom := &unstructured.Unstructured{}
		decoded, err = custom, kjson.UnmarshalCaseSensitivePreserveInts(data, &custom.Object)
	} else if kind.Group == eventsv1.GroupName {
		var event eventsv1.Event
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, &event)
		decoded, kind = coreEvent(&event), r.GroupVersionKind
	} else {
		decoded, kind = r.empty(), r.GroupVersionKind
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, decoded)
	}
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.As(err, &wrongType) && wrongType.Field != "":
		return nil, fmt.Errorf("%s has the wrong type", strings.ReplaceAll(wrongType.Field, "ObjectMeta.", ""))
	case err != nil:
		return nil, errMalformedValue
	case decoded.GetName() == "":
		return nil, errors.New("it has no metadata.name")
	}
	decoded.GetObjectKind().SetGroupVersionKind(kind)
	return decoded, nil
}

func coreEvent(event *eventsv1.Event) *corev1.Event {
	core := &corev1.Event{
		ObjectMeta: event.ObjectMeta, InvolvedObject: event.Regarding, Related: event.Related,
		Type: event.Type, Reason: event.Reason, Action: event.Action, Message: event.Note,
		Source: event.DeprecatedSource, ReportingController: event.ReportingController, ReportingInstance: event.ReportingInstance,
		EventTime: event.EventTime, FirstTimestamp: event.DeprecatedFirstTimestamp, LastTimestamp: event.DeprecatedLastTimestamp,
		Count: event.DeprecatedCount,
	}
	if event.Series != nil {
		core.Series = &corev1.EventSeries{Count: event.Series.Count, LastObservedTime: event.Series.LastObservedTime}
	}
	return core
}

// identity is what names an object, and can be read from most malformed ones.
type identity struct {
	metav1.TypeMeta
	Metadata struct {
		Namespace       string `json:"namespace"`
		Name            string `json:"name"`
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
}

func identify(data []byte) (id identity) {
	_ = json.Unmarshal(data, &id) // a field of the wrong type stays empty
	return id
}

func qualifiedName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
