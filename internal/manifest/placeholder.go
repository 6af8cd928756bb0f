package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const braced = `\$\{[\w.:=-]+\}|\{\{[\w .$|()-]+\}\}`

var (
	// placeholder is what envsubst, sed, Terraform or a reader is meant to fill in.
	placeholder       = regexp.MustCompile(braced + `|\$[A-Z][A-Z0-9_]+|<<[\w-]+>>|<[A-Za-z][\w -]*>`)
	bracedPlaceholder = regexp.MustCompile(braced)
	mask              = regexp.MustCompile("\ue000(\\d+)\ue001")
	logic             = regexp.MustCompile(`(?m)^[ \t]*\{\{-? *(if|range|with|end|include|toYaml|define|template)\b|: +\{\{-? *(include|toYaml|tpl|template)\b`)
)

// templateLogic returns the first line that only a template engine can turn into YAML, or 0.
func templateLogic(text string) int {
	at := logic.FindStringIndex(text)
	if at == nil {
		return 0
	}
	return 1 + strings.Count(text[:at[0]], "\n")
}

// maskPlaceholders hides braces from the YAML parser, and returns what puts them back in its result.
func maskPlaceholders(text string) (masked string, unmask func(object map[string]any)) {
	var hidden []string
	masked = bracedPlaceholder.ReplaceAllStringFunc(text, func(found string) string {
		hidden = append(hidden, found)
		return "\ue000" + strconv.Itoa(len(hidden)-1) + "\ue001"
	})
	restore := func(found string) string {
		if i, err := strconv.Atoi(strings.Trim(found, "\ue000\ue001")); err == nil && i < len(hidden) {
			return hidden[i]
		}
		return found
	}
	return masked, func(object map[string]any) {
		rewrite("", object, nil, func(_, value string, _ any) any { return mask.ReplaceAllStringFunc(value, restore) })
	}
}

// couldBecome reports whether filling in a value's placeholders can give what the cluster has.
func couldBecome(value string, current any) bool {
	switch current.(type) {
	case nil, map[string]any, []any:
		return false
	}
	literals := placeholder.Split(value, -1)
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	matches, err := regexp.MatchString("^"+strings.Join(literals, ".+")+"$", fmt.Sprint(current))
	return matches && err == nil
}

// touches reports whether a field is one of the paths, or holds one of them.
func touches(field string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		rest, under := strings.CutPrefix(path, field)
		return under && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}
