package tools

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

var (
	leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)([dw])`)
	longUnits   = strings.NewReplacer(" ", "", "ago", "", "weeks", "w", "week", "w", "days", "d", "day", "d", "hours", "h", "hour", "h",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "seconds", "s", "second", "s")
)

// parseSpan reads an argument such as 90m, 2d12h or "3 hours". An empty one is 0.
func parseSpan(argument, written string) (time.Duration, error) {
	rest, span := longUnits.Replace(strings.ToLower(strings.TrimPrefix(written, "-"))), time.Duration(0)
	for match := leadingDays.FindStringSubmatch(rest); match != nil; match = leadingDays.FindStringSubmatch(rest) {
		days, _ := strconv.ParseFloat(match[1], 64)
		if match[2] == "w" {
			days *= 7
		}
		span, rest = span+time.Duration(days*24*float64(time.Hour)), rest[len(match[0]):]
	}
	if rest == "" {
		return span, nil
	}
	more, err := time.ParseDuration(rest)
	if err != nil || more < 0 {
		return 0, usagef("%s must be a duration such as 90m, 6h or 2d, not %s", argument, text.Quote(written))
	}
	return span + more, nil
}

var momentLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// parseMoment reads a time in the past: RFC 3339, a span before now, or a time of day, which means
// its last occurrence. Without a zone it is UTC. An empty one is the zero time.
func parseMoment(argument, written string, now time.Time) (time.Time, error) {
	switch {
	case written == "":
		return time.Time{}, nil
	case strings.EqualFold(written, "now"):
		return now, nil
	}
	if span, err := parseSpan(argument, written); err == nil {
		return now.Add(-span), nil
	}
	stamp := strings.Replace(strings.TrimSuffix(written, " UTC"), " ", "T", 1)
	for _, layout := range momentLayouts {
		if moment, err := time.Parse(layout, stamp); err == nil {
			return moment.UTC(), nil
		}
		if moment, err := time.Parse(layout, now.UTC().Format(time.DateOnly)+"T"+stamp); err == nil {
			if moment.After(now) {
				moment = moment.Add(-24 * time.Hour)
			}
			return moment.UTC(), nil
		}
	}
	return time.Time{}, usagef("%s must be a time such as 2026-01-31T03:00:00Z or 03:00 (UTC), or how long ago such as 90m, not %s", argument, text.Quote(written))
}
