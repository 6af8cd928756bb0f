package manifest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/utils/lru"
)

// schema is one version of a CRD, compiled.
type schema struct {
	structure *structural.Structural
	values    validation.SchemaValidator
	rules     *cel.Validator
}

// compiled holds schemas by their content, since compiling the rules takes far longer than a preview.
var compiled = lru.New(32)

// notServedError lists the versions that a CRD does serve.
type notServedError []string

func (e notServedError) Error() string {
	return "the cluster serves this kind only as " + strings.Join(e, " or ")
}

func schemaOf(crd *unstructured.Unstructured, version string) (*schema, error) {
	found, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	versions, _ := found.([]any)
	var served notServedError
	for _, entry := range versions {
		fields, _ := entry.(map[string]any)
		name, _ := fields["name"].(string)
		if on, _ := fields["served"].(bool); !on {
			continue
		}
		if name == version {
			source, _, _ := unstructured.NestedFieldNoCopy(fields, "schema", "openAPIV3Schema")
			return cachedSchema(source)
		}
		served = append(served, name)
	}
	if len(served) == 0 {
		return nil, errors.New("it serves no version")
	}
	return nil, served
}

func cachedSchema(source any) (*schema, error) {
	if source == nil {
		return nil, errors.New("it has no schema")
	}
	encoded, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(encoded)
	known, _ := compiled.Get(key)
	once, found := known.(func() (*schema, error))
	if !found {
		once = sync.OnceValues(func() (*schema, error) { return compile(encoded) })
		compiled.Add(key, once)
	}
	return once()
}

func compile(encoded []byte) (*schema, error) {
	var external apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	if err := json.Unmarshal(encoded, &external); err != nil {
		return nil, err
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		return nil, err
	}
	delete(props.Properties, "status") // a manifest cannot set it
	structure, err := structural.NewStructural(&props)
	if err != nil {
		return nil, fmt.Errorf("its schema is not structural: %w", err)
	}
	values, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	return &schema{structure: structure, values: values, rules: cel.NewValidator(structure, true, celconfig.PerCallLimit)}, nil
}

// shape drops the fields that the schema lacks, which it returns, and fills in defaults.
func (s *schema) shape(object map[string]any) (unknown []string) {
	unknown = pruning.PruneWithOptions(object, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structure)
	defaulting.Default(object, s.structure)
	return unknown
}

// validate checks a new object, or an update when there is a current one. An update may keep a
// value that has since become invalid, and must meet the rules that compare the two.
func (s *schema) validate(ctx context.Context, object, current map[string]any) field.ErrorList {
	var faults field.ErrorList
	var old any
	var options []cel.Option
	if current == nil {
		faults = validation.ValidateCustomResource(nil, object, s.values)
	} else {
		pair := common.NewCorrelatedObject(object, current, &model.Structural{Structural: s.structure})
		faults = validation.ValidateCustomResourceUpdate(nil, object, current, s.values, validation.WithRatcheting(pair))
		old, options = current, []cel.Option{cel.WithRatcheting(pair)}
	}
	if current == nil || len(listtype.ValidateListSetsAndMaps(nil, s.structure, current)) == 0 {
		faults = append(faults, listtype.ValidateListSetsAndMaps(nil, s.structure, object)...)
	}
	if s.rules == nil || slices.ContainsFunc(faults, spoilsRules) {
		return faults
	}
	broken, _ := s.rules.Validate(ctx, nil, s.structure, object, old, celconfig.RuntimeCELCostBudget, options...)
	return append(faults, broken...)
}

// spoilsRules reports a fault after which the API server runs no rules, since they assume the schema's types and bounds.
func spoilsRules(fault *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeTypeInvalid, field.ErrorTypeRequired, field.ErrorTypeNotSupported, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
	}, fault.Type)
}

// fieldsAt lists the fields that the schema has beside the last one of a path.
func (s *schema) fieldsAt(path string) []string {
	at := s.structure
	names := strings.Split(path, ".")
	for _, step := range names[:len(names)-1] {
		name, _, indexed := strings.Cut(step, "[")
		next := at.Properties[name]
		if at = &next; indexed && next.Items != nil {
			at = next.Items
		}
	}
	fields := make([]string, 0, len(at.Properties))
	for name := range at.Properties {
		fields = append(fields, name)
	}
	return fields
}
