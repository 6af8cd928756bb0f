package kube

import (
	"encoding/json"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "sigs.k8s.io/json"

	"github.com/karpentermcp/karpenter-mcp/internal/anonymize"
)

var (
	catalogLabel = regexp.MustCompile(`\b(?:instance_type|zone|capacity_type|version)="([^"]*)"`)
	anyLabel     = regexp.MustCompile(`="[^"]*"`)
)

// anonymize rewrites what was captured, and returns the objects rewritten to match.
func (c *captured) anonymize(objects *spool) (eachObject, error) {
	header, names := &c.header, anonymize.New()
	for _, label := range catalogLabel.FindAllStringSubmatch(header.Metrics, -1) {
		names.Keep(label[1])
	}
	decoded := func(use func(map[string]any) error) error {
		return objects.each(func(data []byte) error {
			var fields map[string]any
			if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &fields); err != nil {
				return err
			}
			return use(fields)
		})
	}
	if err := decoded(func(fields map[string]any) error { names.Learn(fields); return nil }); err != nil {
		return nil, err
	}

	// The definition of a company's own kind names the company, and no longer matches the renamed objects.
	c.crds = slices.DeleteFunc(c.crds, func(crd *unstructured.Unstructured) bool {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		return names.Text(group) != group
	})
	header.Context, header.Anonymized = "anonymized", true
	header.Metrics = anyLabel.ReplaceAllStringFunc(header.Metrics, names.Text)
	// These quote errors, which may name anything: hosts, files, objects that were not read.
	if header.MetricsError != "" {
		header.MetricsError = "the controller's metrics could not be read when the snapshot was taken"
	}
	if header.CRDsError != "" {
		header.CRDsError = "the CRDs could not be read when the snapshot was taken"
	}
	for i, gap := range header.Gaps {
		if gap.Reason != reasonForbidden {
			header.Gaps[i].Fix = "see `karpenter-mcp doctor` on the cluster"
		}
	}
	return func(use func([]byte) error) error {
		return decoded(func(fields map[string]any) error {
			data, err := json.Marshal(names.Rewrite(fields))
			if err != nil {
				return err
			}
			return use(data)
		})
	}, nil
}
