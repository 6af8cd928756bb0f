package tools

import (
	"reflect"
	"sync"

	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
)

// maxString is room for a few sentences with a quotation, or a patch.
const maxString = 1500

// sanitize puts every string of a result on one line, without invisible characters, and caps it.
// Lists, maps and pointers may be shared with the cluster's model, so they are copied on the way.
func sanitize(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(text.Cap(text.Clean(redact.Show(value.String())), maxString))
	case reflect.Struct:
		for _, i := range sanitizedFields(value.Type()) {
			sanitize(value.Field(i))
		}
	case reflect.Pointer:
		if !value.IsNil() && value.CanSet() {
			value.Set(sanitized(value.Elem()).Addr())
		}
	case reflect.Slice:
		if !value.IsNil() {
			value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
			for i := range value.Len() {
				sanitize(value.Index(i))
			}
		}
	case reflect.Map:
		if !value.IsNil() {
			clean := reflect.MakeMapWithSize(value.Type(), value.Len())
			for key, item := range value.Seq2() {
				clean.SetMapIndex(sanitized(key), sanitized(item))
			}
			value.Set(clean)
		}
	default:
	}
}

var sanitizedFields = perType(func(of reflect.Type) (indexes []int) {
	for i := range of.NumField() {
		if field := of.Field(i); (field.IsExported() || field.Anonymous) && field.Tag.Get("verbatim") == "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
})

// perType keeps what reflection finds, which is slow and never changes.
func perType[V any](find func(reflect.Type) V) func(reflect.Type) V {
	var found sync.Map
	return func(of reflect.Type) V {
		known, ok := found.Load(of)
		if !ok {
			known, _ = found.LoadOrStore(of, find(of))
		}
		value, _ := known.(V)
		return value
	}
}

func sanitized(value reflect.Value) reflect.Value {
	clean := reflect.New(value.Type()).Elem()
	clean.Set(value)
	sanitize(clean)
	return clean
}
