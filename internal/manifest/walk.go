package manifest

import (
	"maps"
	"slices"
	"strconv"
)

func eachChild(value any, visit func(child any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			visit(child)
		}
	case []any:
		for _, child := range value {
			visit(child)
		}
	}
}

// rewrite replaces each string under a value, in place and in a fixed order. The change is also
// given what another version of the object has at that place, and removes a field by returning nil.
func rewrite(path string, value, other any, change func(path, value string, other any) any) any {
	switch value := value.(type) {
	case string:
		return change(path, value, other)
	case map[string]any:
		others, _ := other.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if value[name] == nil {
				continue
			}
			if value[name] = rewrite(join(path, name), value[name], others[name], change); value[name] == nil {
				delete(value, name)
			}
		}
	case []any:
		others, _ := other.([]any)
		for i, item := range value {
			value[i] = rewrite(path+"["+strconv.Itoa(i)+"]", item, counterpart(item, i, others), change)
		}
	}
	return value
}

// counterpart pairs requirements and taints by their key, and other items by their position.
func counterpart(item any, position int, others []any) any {
	keyOf := func(item any) string {
		fields, _ := item.(map[string]any)
		key, _ := fields["key"].(string)
		return key
	}
	key := keyOf(item)
	if position >= len(others) || keyOf(others[position]) != key {
		if position = slices.IndexFunc(others, func(other any) bool { return key != "" && keyOf(other) == key }); position < 0 {
			return nil
		}
	}
	return others[position]
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func dropNulls(value any) {
	if fields, isObject := value.(map[string]any); isObject {
		maps.DeleteFunc(fields, func(_ string, child any) bool { return child == nil })
	}
	eachChild(value, dropNulls)
}
