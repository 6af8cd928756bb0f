package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

// gate turns an answer into an exit code, for a pipeline.
type gate struct {
	failOn string
	ignore []string
}

func (g *gate) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&g.failOn, "fail-on", "", "exit 3 on a finding of this `severity` or worse: critical, warning or info")
	command.Flags().StringSliceVar(&g.ignore, "ignore", nil, "a finding that --fail-on lets pass, as `CODE[:SUBJECT]` (repeatable)")
	completeFlag(command, "fail-on", string(finding.Critical), string(finding.Warning), string(finding.Info))
	completeFlag(command, "ignore", findingCodes()...)
}

func findingCodes() (codes []string) {
	for _, entry := range finding.Entries() {
		codes = append(codes, string(entry.Code))
	}
	return codes
}

func (g *gate) threshold() int { return finding.Severity(strings.ToLower(g.failOn)).Rank() }

func (g *gate) validate() error {
	if g.failOn != "" && g.threshold() < 0 {
		return usageErrorf("--fail-on %q is not critical, warning or info", g.failOn)
	}
	codes := findingCodes()
	for _, rule := range g.ignore {
		code, subject, hasSubject := strings.Cut(strings.TrimSpace(rule), ":")
		if !slices.Contains(codes, code) {
			return usageErrorf("--ignore: no finding has the code %q; the nearest are %s", code, strings.Join(text.Nearest(code, codes), ", "))
		}
		if hasSubject && subject == "" {
			return usageErrorf("--ignore %q has an empty subject: name one, or leave out the colon to cover all", rule)
		}
	}
	return nil
}

func (g *gate) judge(result *tools.Result) error {
	if g.failOn == "" {
		return nil
	}
	var failing []string
	for _, f := range result.Findings {
		if finding.Severity(f.Severity).Rank() <= g.threshold() && !g.ignores(f.Code, f.Subject) {
			failing = append(failing, f.Code+":"+f.Subject)
		}
	}
	switch {
	case len(failing) > 0:
		return statusError{exitFinding, fmt.Errorf("--fail-on %s: %s", g.failOn, text.List(failing, 10))}
	case result.Stale:
		return statusError{exitIncomplete, errors.New("--fail-on cannot pass: the data is stale")}
	case len(result.Gaps) > 0:
		return statusError{exitIncomplete, errors.New("--fail-on cannot pass: the answer names data that was not read")}
	}
	return nil
}

// ignores takes a subject whole, as in NodePool/web, or without its kind.
func (g *gate) ignores(code, subject string) bool {
	_, name, _ := strings.Cut(subject, "/")
	return slices.ContainsFunc(g.ignore, func(rule string) bool {
		ruleCode, ruleSubject, hasSubject := strings.Cut(strings.TrimSpace(rule), ":")
		return ruleCode == code && (!hasSubject || strings.EqualFold(ruleSubject, subject) || ruleSubject == name)
	})
}
