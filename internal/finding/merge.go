package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

const (
	// mostNamed is how many other subjects a merged finding names, and mostShown for how many it has evidence and commands.
	mostNamed = 15
	mostShown = 3
)

// Merge makes one finding of those that have the same [Finding.Cause], in the place of the first.
func Merge(findings []Finding) []Finding {
	type cause struct {
		code     Code
		severity Severity
		cause    string
	}
	type member struct {
		first   int
		subject string
	}
	// joining has, by the place of a first finding, those that join it.
	first, joining, joined := map[cause]int{}, map[int][]*Finding{}, make([]bool, len(findings))
	members := map[member]bool{}
	for i := range findings {
		f := &findings[i]
		if f.Cause == "" {
			continue
		}
		key := cause{f.Code, f.Severity, f.Cause}
		at, repeated := first[key]
		switch {
		case !repeated:
			first[key] = i
		case findings[at].Subject != f.Subject && !members[member{at, f.Subject}]:
			joining[at], joined[i], members[member{at, f.Subject}] = append(joining[at], f), true, true
		}
	}
	if len(members) == 0 {
		return findings
	}
	merged := make([]Finding, 0, len(findings)-len(members))
	for i := range findings {
		if !joined[i] {
			merged = append(merged, findings[i])
		}
		if others := joining[i]; others != nil {
			merged[len(merged)-1] = mergeGroup(append([]*Finding{&findings[i]}, others...))
		}
	}
	return merged
}

func mergeGroup(group []*Finding) Finding {
	f := *group[0]
	f.Evidence, f.Commands, f.Affected = slices.Clip(f.Evidence), slices.Clip(f.Commands), slices.Clip(f.Affected)
	f.Merged, f.covered = slices.Clip(f.Merged), slices.Clip(f.covered)
	kind, _, _ := strings.Cut(f.Subject, "/")
	var names []string
	others := 0
	for i, other := range group[1:] {
		otherKind, name, _ := strings.Cut(other.Subject, "/")
		if names, others = append(names, name), others+1+other.Alike; otherKind != kind {
			kind = "object"
		}
		f.Merged = append(append(f.Merged, other.Subject), other.Merged...)
		if other.Confidence != Confirmed {
			f.Confidence = other.Confidence
		}
		f.Count, f.covered = f.Count+other.Count, append(f.covered, other.covered...)
		for _, affected := range other.Affected {
			if len(f.Affected) < MaxAffected && !slices.Contains(f.Affected, affected) {
				f.Affected = append(f.Affected, affected)
			}
		}
		if i+1 >= mostShown {
			continue
		}
		if len(other.Evidence) > 0 && !slices.Contains(f.Evidence, other.Evidence[0]) {
			f.Evidence = append(f.Evidence, other.Evidence[0])
		}
		if !slices.Equal(other.Commands, group[0].Commands) {
			f.Commands = append(f.Commands, other.Commands...)
		}
	}
	names = names[:min(len(names), mostNamed)]
	f.Summary += fmt.Sprintf(" The same goes for %s: %s", text.Count(others, "other "+kind), strings.Join(names, ", "))
	if others > len(names) {
		f.Summary += fmt.Sprintf(" and %d more (%d in all)", others-len(names), 1+f.Alike+others)
	}
	f.Summary, f.Alike = f.Summary+".", f.Alike+others
	if len(f.Commands) > len(group[0].Commands) && len(group) > mostShown {
		f.Summary += fmt.Sprintf(" The commands are for the first %d; ask about another to get its own.", mostShown)
	}
	return f
}
