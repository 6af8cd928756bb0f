package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

func TestGate(t *testing.T) {
	warning := []tools.Finding{{Code: "pod.too_large", Severity: "warning", Subject: "Deployment/shop/web"}}
	for name, test := range map[string]struct {
		gate   gate
		result tools.Result
		code   int
	}{
		"off":                    {gate{}, tools.Result{Findings: warning, Stale: true}, 0},
		"milder":                 {gate{failOn: "critical"}, tools.Result{Findings: warning}, 0},
		"as bad":                 {gate{failOn: "warning"}, tools.Result{Findings: warning}, exitFinding},
		"worse":                  {gate{failOn: "info"}, tools.Result{Findings: warning}, exitFinding},
		"stale":                  {gate{failOn: "critical"}, tools.Result{Stale: true}, exitIncomplete},
		"a gap":                  {gate{failOn: "critical"}, tools.Result{Gaps: []karpenter.Kind{karpenter.KindPDB}}, exitIncomplete},
		"a finding comes first":  {gate{failOn: "warning"}, tools.Result{Findings: warning, Stale: true}, exitFinding},
		"ignored but stale":      {gate{"warning", []string{"pod.too_large"}}, tools.Result{Findings: warning, Stale: true}, exitIncomplete},
		"ignored without a kind": {gate{"warning", []string{"pod.too_large:shop/web"}}, tools.Result{Findings: warning}, 0},
		"any namespace's web":    {gate{"warning", []string{"pod.too_large:web"}}, tools.Result{Findings: warning}, exitFinding},
	} {
		status, _ := errors.AsType[statusError](test.gate.judge(&test.result))
		assert.Equal(t, test.code, status.code, name)
	}
}
