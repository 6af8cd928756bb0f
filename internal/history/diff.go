package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// Change is one field's step. All of it is text from the cluster or the user: quote it.
type Change struct {
	// Path is like "spec.template.spec.expireAfter", "spec.template.metadata.labels[example.com/team]"
	// or, for a requirement or taint, "spec.template.spec.requirements[kubernetes.io/arch]".
	Path string
	// Old and New are a string as it is and anything else as JSON, redacted and capped.
	// They are empty where the field is absent.
	Old, New string
	// Uncertain is set on a redacted value that cannot be compared, and so may be the same.
	Uncertain bool
}

// Under reports whether the change is of a field, given by its path, or of something within it.
func (c Change) Under(path string) bool {
	rest, found := strings.CutPrefix(c.Path, path)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Step spells the two values, unquoted: "720h → 24h".
func (c Change) Step() string {
	if c.Old == redact.Hidden && c.New == redact.Hidden {
		return "changed (redacted)"
	}
	return cmp.Or(c.Old, "(none)") + " → " + cmp.Or(c.New, "(none)")
}

const maxValue = 300

// Diff lists the fields in which two specs differ, by path. Requirements and taints are matched by key,
// whatever their order; any other list is one value. It applies no defaults, and compares values as
// they are written.
func Diff(before, after state.Manifest) []Change {
	var changes []Change
	diff(&changes, "spec", before.Object["spec"], after.Object["spec"])
	return changes
}

func diff(changes *[]Change, path string, before, after any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	oldFields, oldIsMap := before.(map[string]any)
	newFields, newIsMap := after.(map[string]any)
	if (oldIsMap || before == nil) && (newIsMap || after == nil) && len(oldFields)+len(newFields) > 0 {
		for _, name := range keysOf(oldFields, newFields) {
			diff(changes, path+step(name), oldFields[name], newFields[name])
		}
		return
	}
	oldItems, oldKeyed := byKey(before)
	newItems, newKeyed := byKey(after)
	if oldKeyed && newKeyed && len(oldItems)+len(newItems) > 0 {
		for _, key := range keysOf(oldItems, newItems) {
			if oldItems[key] != newItems[key] {
				*changes = append(*changes, Change{Path: path + "[" + key + "]", Old: shown(oldItems[key]), New: shown(newItems[key])})
			}
		}
		return
	}
	oldText, newText, match := spell(before), spell(after), redact.Different
	if redact.IsPlaceholder(oldText) && newText != "" {
		match, newText = redact.Compare(oldText, newText), redact.Hidden
	} else if oldText == newText {
		match = redact.Same // 1 and 1.0
	}
	if match != redact.Same {
		*changes = append(*changes, Change{Path: path, Old: shown(oldText), New: shown(newText), Uncertain: match == redact.Unknown})
	}
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

var plainName = regexp.MustCompile(`^[\w-]+$`)

func step(name string) string {
	if plainName.MatchString(name) {
		return "." + name
	}
	return "[" + name + "]"
}

// byKey spells a list of requirements or taints, key by key.
func byKey(value any) (map[string]string, bool) {
	list, isList := value.([]any)
	if !isList {
		return nil, value == nil
	}
	groups := map[string][]string{}
	for _, item := range list {
		fields, _ := item.(map[string]any)
		key, _ := fields["key"].(string)
		if key == "" || fields["operator"] == nil && fields["effect"] == nil {
			return nil, false
		}
		groups[key] = append(groups[key], spellItem(fields))
	}
	spelled := make(map[string]string, len(groups))
	for key, items := range groups {
		slices.Sort(items)
		spelled[key] = strings.Join(items, "; ")
	}
	return spelled, true
}

func spellItem(fields map[string]any) string {
	if fields["operator"] == nil {
		value, _ := fields["value"].(string)
		return strings.TrimPrefix(value+":"+spell(fields["effect"]), ":")
	}
	var values []string
	list, _ := fields["values"].([]any)
	for _, value := range list {
		values = append(values, spell(value))
	}
	slices.Sort(values)
	words := strings.TrimSpace(spell(fields["operator"]) + " " + strings.Join(values, ","))
	if least := fields["minValues"]; least != nil {
		words += " (minValues " + spell(least) + ")"
	}
	return words
}

func spell(value any) string {
	if s, isString := value.(string); isString && s != "" || value == nil {
		return s
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // or placeholders would not be recognized
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(encoded.String())
}

func shown(value string) string { return text.Cap(redact.Show(value), maxValue) }
