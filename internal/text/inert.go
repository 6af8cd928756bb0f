package text

import "strings"

var active = charactersOf("`\\(.:<")

// Inert is the last guard on a line of Markdown: whatever went into it unquoted, it holds no link,
// image or HTML outside its code spans, and is no heading, fence or table row.
func Inert(line string) string {
	line = Clean(line)
	var safe strings.Builder
	if start := strings.TrimLeft(line, " "); strings.HasPrefix(start, "#") || strings.HasPrefix(start, "|") || strings.HasPrefix(start, "~~~") {
		safe.WriteByte('\\')
		line = start
	}
	written := 0
	escape := func(at int) {
		safe.WriteString(line[written:at])
		safe.WriteByte('\\')
		written = at
	}
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case !active[rest[0]]:
		case rest[0] == '`':
			if span := codeSpanLength(rest); span > 0 {
				i += span - 1
			} else {
				escape(i)
			}
		case rest[0] == '\\' && len(rest) > 1 && strings.IndexByte("\\`<(:.", rest[1]) >= 0,
			rest[0] == '(' && strings.HasSuffix(line[:i], "]"),
			rest[0] == '.' && strings.EqualFold(line[max(i-3, 0):i], "www"),
			rest[0] == ':' && strings.HasPrefix(rest, "://") && !strings.HasPrefix(rest, ":///"),
			rest[0] == '<' && opensTag(rest):
			escape(i)
		}
	}
	return safe.String() + line[written:]
}

func opensTag(s string) bool {
	return len(s) > 1 && strings.IndexByte(" =0123456789", s[1]) < 0 && !strings.HasPrefix(s, "<redacted>")
}

// codeSpanLength is 0 when the backticks at the start of s are never matched by a run as long.
func codeSpanLength(s string) int {
	run := func(at int) int { return len(s[at:]) - len(strings.TrimLeft(s[at:], "`")) }
	opening := run(0)
	for at := opening; at < len(s); at += max(run(at), 1) {
		if run(at) == opening {
			return at + opening
		}
	}
	return 0
}
