package kube

import (
	"encoding/json"
	"regexp"

	kjson "sigs.k8s.io/json"

	"github.com/karpentermcp/karpenter-mcp/internal/anonymize"
)

var (
	catalogLabel = regexp.MustCompile(`\b(?:instance_type|zone|capacity_type|version)="([^"]*)"`)
	anyLabel     = regexp.MustCompile(`="[^"]*"`)
)

// anonymous rewrites a snapshot's header, and returns its objects rewritten to match.
func anonymous(header *snapshotHeader, objects *spool) (func(func([]byte) error) error, error) {
	names := anonymize.New()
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
