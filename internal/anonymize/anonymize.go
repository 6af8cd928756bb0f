// Package anonymize replaces the names and IDs in a set of Kubernetes objects, consistently.
//
// It works word by word, because Kubernetes and Karpenter build names from other names and rules
// depend on that: pod web-7d9f-x2k of ReplicaSet web-7d9f becomes anon1-anon2-anon3 of anon1-anon2.
package anonymize

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Anonymizer must Learn every object before it rewrites any.
type Anonymizer struct {
	private   map[string]bool // words of names
	public    map[string]bool // words that mean something to Karpenter, and stay
	standIns  map[string]string
	addresses map[string]int
	numbers   []string // the private ones, in order, once rewriting has begun
}

// New returns an Anonymizer that knows no names yet.
func New() *Anonymizer {
	a := &Anonymizer{private: map[string]bool{}, public: map[string]bool{}, standIns: map[string]string{}, addresses: map[string]int{}}
	a.Keep(vocabulary)
	return a
}

var (
	word    = regexp.MustCompile(`[\pL\pN]+`)
	number  = regexp.MustCompile(`^(\d{1,5}|\d+[numkKMGTP]i?|(\d+[hms])+|v\d+)$`)
	arn     = regexp.MustCompile(`arn:[^\s"',]+|/subscriptions/[^\s"',]+`)
	cloudID = regexp.MustCompile(`\b(?:i|subnet|sg|vpc|ami|cr|eni|vol|lt|pg|snap|fs|fsap)-[0-9a-f]{8,17}\b`)
	// In order: an ID, a UUID, an account, an IPv4 address (also within a host name), an IPv6 address, a word.
	token = regexp.MustCompile(`(` + cloudID.String() + `|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b\d{12}\b)` +
		`|\b(\d{1,3}(?:\.\d{1,3}){3}|ip(?:-\d{1,3}){4}|ec2(?:-\d{1,3}){4})\b` +
		`|\b((?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|[0-9a-f]{4}(?::[0-9a-f]{1,4})*::(?:[0-9a-f]{1,4}(?::[0-9a-f]{1,4})*)?)` +
		`|` + word.String())
)

const (
	accountDigits   = 12
	firstLongNumber = 100_000
)

// Keep marks the words of a text as nobody's secret.
func (a *Anonymizer) Keep(text string) {
	for _, w := range word.FindAllString(text, -1) {
		a.public[w] = true
	}
}

// learnName marks the words of a name for replacement.
func (a *Anonymizer) learnName(name string) {
	for _, w := range word.FindAllString(name, -1) {
		if len(w) > 1 && !number.MatchString(w) {
			a.private[w] = true
		}
	}
}

// Learn notes the names in an object.
func (a *Anonymizer) Learn(object map[string]any) {
	dropForeignAnnotations(object)
	walk(object, "", func(text string, is meaning) string {
		switch is {
		case name:
			a.learnName(text)
		case term:
			a.Keep(text)
		case prose:
			for _, resource := range arn.FindAllString(text, -1) {
				a.learnName(resource)
			}
		}
		return text
	})
}

// Rewrite returns an anonymous copy of an object.
func (a *Anonymizer) Rewrite(object map[string]any) map[string]any {
	dropForeignAnnotations(object)
	rewritten, _ := walk(object, "", func(text string, is meaning) string {
		if is == term {
			return text
		}
		return a.Text(text)
	}).(map[string]any)
	return rewritten
}

// Text replaces the learned words in a text, and any ID or address.
func (a *Anonymizer) Text(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range token.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:at[0]])
		found := text[at[0]:at[1]]
		switch {
		case at[2] >= 0:
			found = a.standIn(found, sameShape)
		case at[4] >= 0:
			found = a.address(found)
		case at[6] >= 0:
			found = a.standIn(found, func(_ string, n int) string { return fmt.Sprintf("2001:db8::%x:%x", n>>16, n&0xffff) })
		case digits(found) && len(found) == accountDigits:
			found = a.standIn(found, sameShape)
		case digits(found) && a.private[found] && !a.public[found]:
			found = a.inOrder(found)
		case a.private[found] && !a.public[found]:
			found = a.standIn(found, func(_ string, n int) string { return "anon" + strconv.Itoa(n) })
		}
		out.WriteString(found)
		done = at[1]
	}
	return out.String() + text[done:]
}

func digits(word string) bool { return strings.Trim(word, "0123456789") == "" }

// inOrder gives a long number its rank above the short ones, which stay, so that Gt and Lt compare as before.
func (a *Anonymizer) inOrder(number string) string {
	bySize := func(x, y string) int { return cmp.Or(len(x)-len(y), strings.Compare(x, y)) }
	if a.numbers == nil {
		a.numbers = slices.DeleteFunc(slices.Collect(maps.Keys(a.private)), func(w string) bool { return !digits(w) })
		slices.SortFunc(a.numbers, bySize)
	}
	rank, _ := slices.BinarySearchFunc(a.numbers, number, bySize)
	return strconv.Itoa(firstLongNumber + rank)
}

// standIn counts rather than hashes, so that nothing of the original is left to guess from.
func (a *Anonymizer) standIn(original string, spell func(original string, n int) string) string {
	if _, ok := a.standIns[original]; !ok {
		a.standIns[original] = spell(original, len(a.standIns)+1)
	}
	return a.standIns[original]
}

// sameShape keeps an ID's prefix and length, so that it still passes validation.
func sameShape(id string, n int) string {
	cut := strings.LastIndexByte(id, '-') + 1
	prefix := id[:cut]
	if !cloudID.MatchString(id) && cut > 0 {
		prefix = "00000000-0000-4000-8000-"
	}
	return fmt.Sprintf("%s%0*d", prefix, len(id)-cut, n)
}

// address gives 10.1.2.3 and ip-10-1-2-3 the same stand-in.
func (a *Anonymizer) address(original string) string {
	parts := word.FindAllString(original, -1)
	prefix, key := parts[:len(parts)-4], strings.Join(parts[len(parts)-4:], ".")
	if a.addresses[key] == 0 {
		a.addresses[key] = len(a.addresses) + 1
	}
	n := a.addresses[key]
	standIn := fmt.Sprintf("240.%d.%d.%d", n>>16, n>>8&255, n&255) // a reserved range
	if len(prefix) == 0 {
		return standIn
	}
	return prefix[0] + "-" + strings.ReplaceAll(standIn, ".", "-")
}

// dropForeignAnnotations removes free text that no rule reads. Those of Karpenter's kinds count for drift.
func dropForeignAnnotations(object map[string]any) {
	metadata, _ := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if version, _ := object["apiVersion"].(string); !strings.HasPrefix(version, "karpenter.sh/") {
		maps.DeleteFunc(annotations, func(key string, _ any) bool { return !wellKnown(key) })
	}
}
