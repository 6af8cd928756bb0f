package karpenter

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// field is a place in an unstructured object. Reading a value of the wrong type notes a problem
// and gives the zero value.
type field struct {
	value    any
	parent   *field
	name     string
	problems *[]string
}

func (f *field) at(path ...string) *field {
	for _, name := range path {
		f = &field{value: f.object()[name], parent: f, name: name, problems: f.problems}
	}
	return f
}

// or gives the other field where this one is absent: generations name the same thing differently.
func (f *field) or(other *field) *field {
	if f.present() {
		return f
	}
	return other
}

func (f *field) present() bool { return f.value != nil }

func (f *field) path() string {
	switch {
	case f.parent == nil || f.parent.parent == nil:
		return f.name
	case strings.HasPrefix(f.name, "["):
		return f.parent.path() + f.name
	}
	return f.parent.path() + "." + f.name
}

// reject never repeats the value, which may be anything.
func (f *field) reject(want string) {
	if !f.present() {
		return
	}
	problem := f.path() + " is not " + want
	if known := *f.problems; len(known) == 0 || known[len(known)-1] != problem {
		*f.problems = append(*f.problems, problem)
	}
}

func (f *field) object() map[string]any {
	object, ok := f.value.(map[string]any)
	if !ok {
		f.reject("an object")
	}
	return object
}

// each converts the items of a list. An empty list stays distinct from an absent one, as it is in Karpenter's hashes.
func each[T any](f *field, convert func(*field) T) []T {
	items, ok := f.value.([]any)
	if !ok {
		f.reject("a list")
		return nil
	}
	converted := make([]T, len(items))
	for i, item := range items {
		converted[i] = convert(&field{value: item, parent: f, name: "[" + strconv.Itoa(i) + "]", problems: f.problems})
	}
	return converted
}

// text also accepts numbers and booleans, which YAML makes of unquoted values.
func (f *field) text() string {
	switch value := f.value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case int, int32, int64, bool, json.Number:
		return fmt.Sprint(value)
	}
	f.reject("text")
	return ""
}

// word is text that thousands of objects repeat, kept once.
func (f *field) word() string { return intern(f.text()) }

func intern(s string) string { return unique.Make(s).Value() }

func (f *field) words() []string { return each(f, (*field).word) }

func (f *field) wordMap() map[string]string {
	object := f.object()
	if object == nil {
		return nil
	}
	words := make(map[string]string, len(object))
	for key := range object {
		words[intern(key)] = f.at(key).word()
	}
	return words
}

func (f *field) flag() bool {
	flag, ok := f.value.(bool)
	if !ok {
		f.reject("true or false")
	}
	return flag
}

func (f *field) optionalInteger() *int64 {
	if !f.present() {
		return nil
	}
	number, err := strconv.ParseInt(f.text(), 10, 64)
	if err != nil {
		f.reject("a whole number")
		return nil
	}
	return &number
}

func (f *field) integer() int64 {
	if number := f.optionalInteger(); number != nil {
		return *number
	}
	return 0
}

func (f *field) time() time.Time {
	if !f.present() {
		return time.Time{}
	}
	moment, err := time.Parse(time.RFC3339, f.text())
	if err != nil {
		f.reject("a time")
	}
	return moment.UTC()
}

// duration is nil when the field is absent, unreadable or "Never".
func (f *field) duration() *time.Duration {
	if !f.present() || f.value == "Never" {
		return nil
	}
	duration, err := time.ParseDuration(f.text())
	if err != nil {
		f.reject("a duration")
		return nil
	}
	return &duration
}

func (f *field) durationOr(absent time.Duration) *time.Duration {
	if !f.present() {
		return &absent
	}
	return f.duration()
}

func (f *field) seconds() *time.Duration {
	seconds := f.optionalInteger()
	if seconds == nil {
		return nil
	}
	return new(time.Duration(min(*seconds, math.MaxInt64/int64(time.Second))) * time.Second)
}

func (f *field) resources() corev1.ResourceList {
	object := f.object()
	if object == nil {
		return nil
	}
	list := make(corev1.ResourceList, len(object))
	for name := range object {
		if quantity, ok := f.at(name).quantity(); ok {
			list[corev1.ResourceName(intern(name))] = quantity
		}
	}
	return list
}

func (f *field) quantity() (resource.Quantity, bool) {
	written := f.text()
	// Arithmetic on an exponent of many digits would take minutes.
	if exponent := strings.IndexAny(written, "eE"); exponent < 0 || len(written)-exponent <= len("e+99") {
		if quantity, err := resource.ParseQuantity(written); err == nil {
			return quantity, true
		}
	}
	f.reject("a quantity")
	return resource.Quantity{}, false
}
