package manifest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	topKey  = regexp.MustCompile(`^(- +)?(\{\s*)?["']?(apiVersion|kind|metadata|spec|items)["']?\s*:`)
	fence   = regexp.MustCompile("^(```+|~~~+)\\s*(\\w*)")
	hereDoc = regexp.MustCompile(`^(\$ )?(cat|kubectl|k|oc|envsubst|tee)\s.*?<<-?\s*["'\\]?(\w+)`)
)

// unwrap blanks what surrounds manifests in a message, a page or a script, and moves them to the
// margin. Every line keeps its number.
func unwrap(text string) string {
	lines := strings.Split(text, "\n")
	unquote(lines)
	if slices.Contains(lines, "MANIFEST:") { // helm install --dry-run
		if notes := slices.Index(lines, "NOTES:"); notes >= 0 {
			lines = lines[:notes]
		}
	}
	var part section
	terminator := ""
	for i := range lines {
		lines[i] = plainIndent(lines[i])
		indent, content := splitIndent(lines[i])
		if content == "" || part.holdsManifest && len(indent) > len(part.margin) {
			continue // fences and here-documents in user data are the manifest's own
		}
		fenced, opened := fence.FindStringSubmatch(content), hereDoc.FindStringSubmatch(content)
		if fenced == nil && opened == nil && strings.TrimSpace(content) != terminator {
			if topKey.MatchString(content) {
				part.holdsManifest, part.margin = true, indent
			}
			continue
		}
		part.settle(lines[part.start:i])
		lines[i], part = "---", section{start: i + 1}
		switch {
		case opened != nil:
			terminator = opened[3]
		case fenced != nil:
			part.declared = slices.Contains([]string{"yaml", "yml", "json"}, strings.ToLower(fenced[2]))
		}
	}
	part.declared = part.declared || part.start == 0
	part.settle(lines[part.start:])
	// kubectl ends the last line too, which shows in a block of user data that ends there.
	return strings.TrimSuffix(strings.Join(lines, "\n"), "\n") + "\n"
}

// section is the text between two fences, or the ends of a here-document.
type section struct {
	start int
	// declared is set where nothing but manifests is expected, so that a broken one is reported.
	declared      bool
	holdsManifest bool
	margin        string
}

func (s section) settle(lines []string) {
	if !s.holdsManifest && !s.declared && !slices.ContainsFunc(lines, isCompactJSON) {
		clear(lines)
		return
	}
	// A selection often starts at the first letter, and leaves that line's indentation behind.
	if len(lines) > 1 && strings.HasPrefix(lines[0], "apiVersion: ") {
		if indent, content := splitIndent(lines[1]); strings.HasPrefix(content, "kind: ") {
			s.margin = indent
		}
	}
	for i := range lines {
		lines[i] = strings.TrimPrefix(lines[i], s.margin)
	}
}

func isCompactJSON(line string) bool {
	_, content := splitIndent(line)
	return (strings.HasPrefix(content, "{") || strings.HasPrefix(content, "[")) && strings.Contains(content, `"kind"`)
}

func splitIndent(line string) (indent, content string) {
	content = strings.TrimLeft(line, " \t")
	return line[:len(line)-len(content)], content
}

var throughKey = regexp.MustCompile(`^[ \t\x{a0}]*(-\x{a0}|- )?([\w./-]+:\x{a0})?`)

// plainIndent replaces the no-break spaces with which web pages indent, and follow a key.
func plainIndent(line string) string {
	const noBreak = "\u00a0"
	if !strings.Contains(line, noBreak) {
		return line
	}
	head := throughKey.FindString(line)
	return strings.ReplaceAll(head, noBreak, " ") + line[len(head):]
}

// unquote removes the marks of a text that is one block quotation.
func unquote(lines []string) {
	if slices.ContainsFunc(lines, func(line string) bool { return line != "" && line[0] != '>' }) {
		return
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(strings.TrimPrefix(line, ">"), " ")
	}
}
