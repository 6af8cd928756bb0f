package controllerlog

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// parser turns lines into entries. A panic takes many lines, so it has to be flushed.
type parser struct {
	emit   func(Entry)
	stream string
	// now is the time of the last line that had one.
	now time.Time
	// continued is set after an entry that plain lines belong to.
	continued bool
	crash     *record
	frames    []string
}

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// console is what follows the time up to release 0.31: level, logger, message and fields.
	console = regexp.MustCompile(`(?s)^(DEBUG|INFO|WARN|ERROR|DPANIC|PANIC|FATAL)\s+(?:(?:controller|webhook)[\w.-]*\s+)?(?:[\w/.-]+\.go:\d+\s+)?(.*)`)
	klog    = regexp.MustCompile(`^([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+\s+\d+ \S+\] (.*)`)
	// exported finds the time of a console line behind whatever an exporter put first.
	exported = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)\s+(?:DEBUG|INFO|WARN|ERROR|DPANIC|PANIC|FATAL)\s`)
)

var klogLevels = map[string]Level{"I": Info, "W": Warn, "E": Error, "F": Panic}

func (p *parser) line(line string, depth int) {
	line = p.strip(line)
	if strings.TrimSpace(line) == "" || depth > maxDepth {
		return
	}
	if line[0] == '{' && p.object(line, depth) {
		return
	}
	if match := console.FindStringSubmatch(line); match != nil {
		p.console(match[1], match[2])
	} else if match := klog.FindStringSubmatch(line); match != nil {
		p.deliver(&record{level: klogLevels[match[1]], message: match[2]})
	} else if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
		p.flush()
		p.crash = &record{time: p.now, level: Panic, message: line}
	} else if inner := unwrap(line); inner != "" {
		p.line(inner, depth+1)
	} else {
		p.plain(line)
	}
}

// strip takes off what kubectl and the container runtime put first, and notes its time and stream.
func (p *parser) strip(line string) string {
	if strings.Contains(line, "\x1b[") {
		line = colours.ReplaceAllString(line, "")
	}
	if rest, prefixed := strings.CutPrefix(line, "[pod/"); prefixed {
		if source, rest, closed := strings.Cut(rest, "] "); closed {
			pod, _, _ := strings.Cut(source, "/")
			p.from(pod)
			line = rest
		}
	}
	for {
		end := strings.IndexAny(line, " \t")
		if end < 0 {
			end = len(line)
		}
		moment := parseTime(line[:end])
		if moment.IsZero() {
			return line
		}
		p.now, line = moment, line[min(end+1, len(line)):]
		for _, runtime := range []string{"stdout F ", "stderr F "} {
			line = strings.TrimPrefix(line, runtime)
		}
		if trimmed := strings.TrimLeft(line, " "); console.MatchString(trimmed[:min(len(trimmed), 8)]) {
			return trimmed
		}
	}
}

func (p *parser) from(stream string) {
	if stream != "" && stream != p.stream {
		p.stream = strings.Clone(text.Cap(text.Clean(stream), 253))
	}
}

// unwrap finds an entry behind an exporter's columns, or in a cell of CSV.
func unwrap(line string) string {
	if at := strings.Index(line, `"{""`); at >= 0 {
		return strings.ReplaceAll(line[at+1:], `""`, `"`)
	}
	if at := exported.FindStringIndex(line); at != nil && at[0] > 0 {
		return line[at[0]:]
	}
	if at := strings.Index(line, `{"`); at > 0 && (strings.Contains(line[at:], `"level"`) || strings.Contains(line[at:], `"log"`)) {
		return line[at:]
	}
	return ""
}

// envelopes are the members in which log shippers and CloudWatch carry a line.
var envelopes = []string{"log", `\@message`, "message", "textPayload", "jsonPayload", "line", "LogMessage"}

// object reports whether a JSON object was an entry, or carried one.
func (p *parser) object(line string, depth int) bool {
	object := gjson.Parse(line)
	if level := cmp.Or(object.Get("level").Str, object.Get("severity").Str); level != "" && (object.Get("message").Exists() || object.Get("msg").Exists()) {
		r := &record{level: Info}
		r.take(object)
		p.deliver(r)
		return true
	}
	for _, name := range envelopes {
		if inner := object.Get(name); inner.Exists() {
			p.from(cmp.Or(object.Get("kubernetes.pod_name").Str, object.Get("logStreamName").Str))
			p.now = cmp.Or(timeOf(object.Get("time")), timeOf(object.Get("timestamp")), timeOf(object.Get(`\@timestamp`)), p.now)
			p.line(strings.TrimSuffix(inner.String(), "\n"), depth+1)
			return true
		}
	}
	return false
}

func (p *parser) console(level, rest string) {
	r := &record{message: rest}
	r.level, _ = ParseLevel(level)
	for _, opening := range []string{"\t{", ` {"commit"`} {
		if at := strings.LastIndex(rest, opening); at >= 0 {
			r.message = strings.TrimSpace(rest[:at])
			r.take(gjson.Parse(rest[at+1:]))
			break
		}
	}
	p.deliver(r)
	p.continued = true // by a stack, or the rest of a message
}

func (p *parser) plain(line string) {
	const mostFrames = 4
	switch {
	case p.crash != nil:
		// A frame is a function and its arguments, which are left out.
		if end := strings.LastIndexByte(line, '('); end > 0 && len(p.frames) < mostFrames && strings.Contains(line[:end], "/") && !strings.ContainsAny(line[:end], " \t") {
			p.frames = append(p.frames, line[strings.LastIndexByte(line[:end], '/')+1:end])
		}
	case !p.continued:
		e := (&record{time: p.now, level: Info, message: line}).entry(p.stream)
		e.plain = true
		p.emit(e)
		p.continued = redact.MentionsUserData(line) || strings.Contains(line, "-----BEGIN")
	}
}

func (p *parser) deliver(r *record) {
	p.flush()
	r.time = cmp.Or(r.time, p.now)
	p.now, p.continued = r.time, redact.MentionsUserData(r.message)
	p.emit(r.entry(p.stream))
}

func (p *parser) flush() {
	if p.crash != nil {
		p.crash.add("in", strings.Join(p.frames, " < "))
		p.emit(p.crash.entry(p.stream))
		p.crash, p.frames = nil, nil
	}
}
