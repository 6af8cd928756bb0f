package tools

import (
	"fmt"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// page builds an answer's Markdown. Only its methods make lines, so no text can add one.
type page struct {
	content strings.Builder
	// parted is set when the next line starts a paragraph.
	parted bool
}

func render(full report) string {
	a, p := full.base(), &page{}
	p.content.Grow(defaultBudget)
	if heading := a.Source.heading(); heading != "" {
		p.line("%s (%s)", a.Summary, heading)
	} else {
		p.line("%s", a.Summary)
	}
	for _, warning := range a.Source.warnings() {
		p.line("%s", warning)
	}
	for i := range a.Findings {
		p.finding(&a.Findings[i])
	}
	p.paragraph()
	full.write(p)
	p.paragraph()
	for _, note := range a.Notes {
		p.line("%s", note)
	}
	for _, left := range a.Omitted {
		p.line("%d more in %s: repeat the call with cursor=%s", left.Count, left.List, left.Cursor)
	}
	return strings.TrimSuffix(p.content.String(), "\n")
}

// paragraph leaves a blank line, if anything follows.
func (p *page) paragraph() { p.parted = p.content.Len() > 0 }

func (p *page) raw(line string) {
	if p.parted {
		p.content.WriteByte('\n')
	}
	p.parted = false
	p.content.WriteString(line)
	p.content.WriteByte('\n')
}

func (p *page) line(format string, arguments ...any) {
	p.raw(text.Inert(fmt.Sprintf(format, arguments...)))
}

// field writes "label: parts", leaving out empty parts, and itself when all are.
func (p *page) field(label string, parts ...string) {
	if value := joined(parts...); value != "" {
		p.line("%s: %s", label, value)
	}
}

func joined(parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, ", ")
}

// table writes a paragraph of rows, without the columns that are empty in all of them.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	used := make([]bool, len(header))
	for _, row := range rows {
		for column, cell := range row {
			used[column] = used[column] || cell != ""
		}
	}
	write := func(cell func(column int) string) {
		var cells []string
		for column := range header {
			if used[column] {
				cells = append(cells, strings.ReplaceAll(text.Inert(cell(column)), "|", `\|`))
			}
		}
		p.raw("|" + strings.Join(cells, "|") + "|")
	}
	p.paragraph()
	write(func(column int) string { return header[column] })
	write(func(int) string { return "-" })
	for _, row := range rows {
		write(func(column int) string { return row[column] })
	}
	p.paragraph()
}

// block writes lines as they are, in a fence that they cannot close.
func (p *page) block(language, lines string) {
	p.paragraph()
	p.raw(text.Block(language, lines))
	p.paragraph()
}

func (p *page) finding(f *finding.Finding) {
	p.paragraph()
	hedge := ""
	if f.Confidence != finding.Confirmed {
		hedge = " (likely)"
	}
	p.line("%s %s%s: %s", f.Severity, f.Code, hedge, f.Summary)
	for _, evidence := range f.Evidence {
		p.line("- %s", spellEvidence(evidence))
	}
	if len(f.Affected) > 1 || len(f.Affected) == 1 && !strings.Contains(f.Summary, f.Affected[0]) {
		affected := strings.Join(f.Affected, ", ")
		if more := f.Count - len(f.Affected); more > 0 {
			affected += fmt.Sprintf(" and %d more", more)
		}
		p.line("Affects %s.", affected)
	}
	p.fix(f.Fix)
}

func spellEvidence(e finding.Evidence) string {
	return strings.TrimSpace(e.Object+" "+e.Field) + ": " + text.Value(e.Value)
}

// fix writes a sentence, and the commands on its other lines.
func (p *page) fix(lines string) {
	fix, commands, _ := strings.Cut(lines, "\n")
	p.line("Fix: %s", fix)
	for command := range strings.Lines(commands) {
		p.raw("  " + text.Code(strings.TrimSuffix(command, "\n")))
	}
}
