package manifest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// Problem is a reason for the cluster to refuse a manifest. Both parts may hold the user's words.
type Problem struct{ Field, Message string }

const isUnknown = "unknown field"

// IsUnknownField reports whether the problem is a field that the kind does not have.
func (p Problem) IsUnknownField() bool { return strings.HasPrefix(p.Message, isUnknown) }

var (
	apiVersionShape = regexp.MustCompile(`^([a-z0-9]([a-z0-9.-]*[a-z0-9])?/)?[a-z][a-z0-9]*$`)
	kindShape       = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

// Identity returns what keeps the cluster from telling which object is meant. A misspelt pool must
// not pass for some other kind, which would be skipped.
func (o Object) Identity() []Problem {
	var problems []Problem
	check := func(name, value string, shape *regexp.Regexp, example string) {
		if value == "" {
			problems = append(problems, Problem{name, "is required"})
		} else if shape != nil && !shape.MatchString(value) {
			problems = append(problems, Problem{name, value + ": should look like " + example})
		}
	}
	check("apiVersion", o.GetAPIVersion(), apiVersionShape, "karpenter.sh/v1")
	check("kind", o.GetKind(), kindShape, "NodePool")
	check("metadata.name", cmp.Or(o.GetName(), o.GetGenerateName()), nil, "")
	if kind := o.GroupVersionKind(); len(problems) == 0 && karpenter.KindOf(kind.GroupKind()) == "" && isNearlyKarpenters(kind.Group, strings.ToLower(kind.Kind)) {
		problems = append(problems, Problem{"kind", "Karpenter has no " + kind.Kind + " in " + kind.Group + "; check the spelling of kind and apiVersion"})
	}
	return problems
}

func isNearlyKarpenters(group, kind string) bool {
	return group == karpenter.Group || (group == "" || strings.HasPrefix(group, "karp")) && (strings.HasPrefix(kind, "nodepool") || strings.Contains(kind, "nodeclass"))
}

// IsManifest reports whether the object is meant for Kubernetes, which a chart's values are not.
func (o Object) IsManifest() bool {
	return slices.ContainsFunc([]string{"apiVersion", "kind", "metadata", "spec"}, func(name string) bool { return o.Object[name] != nil })
}

// describe words a fault of the API server's validation, leaving out any of the secrets.
func describe(fault *field.Error, secrets []string) Problem {
	message := cmp.Or(strings.TrimPrefix(fault.Detail, fault.Field+" in body "), strings.ToLower(fault.Type.String()))
	if fault.Type == field.ErrorTypeRequired && fault.Detail == "" {
		message = "is required"
	}
	// A wrong type's "value" is the name of that type, which the message has already.
	if fault.Type != field.ErrorTypeTypeInvalid && fault.Type != field.ErrorTypeRequired && fault.Type != field.ErrorTypeTooLong && fault.Type != field.ErrorTypeTooMany {
		switch value := fault.BadValue.(type) {
		case string, int64, float64, bool:
			if written := fmt.Sprint(value); !slices.Contains([]string{"", "object", "array"}, written) {
				message = written + ": " + message
			}
		}
	}
	for _, secret := range secrets {
		message = strings.NewReplacer(secret, redact.Hidden, fmt.Sprintf("%q", secret), redact.Hidden).Replace(message)
	}
	return Problem{Field: strings.TrimPrefix(fault.Field, "<nil>"), Message: redact.Show(message)}
}

var fieldName = regexp.MustCompile(`^[\w./\[\]-]*`)

// unknownField names a field that kubectl's strict validation refuses. A name that is no word is
// usually a line of user data that lost its indentation, and is left out.
func unknownField(path string, known []string) Problem {
	if plain := fieldName.FindString(path); plain != path {
		return Problem{plain[:max(strings.LastIndexByte(plain, '.'), 0)], "has an unknown field; check the indentation of the text in it"}
	}
	name := path[strings.LastIndexByte(path, '.')+1:]
	problem := Problem{path, isUnknown}
	if nearest := text.Nearest(name, known); len(nearest) > 0 && resembles(name, nearest[0]) {
		problem.Message += "; did you mean " + nearest[0] + "?"
	}
	return problem
}

func resembles(a, b string) bool {
	const shared = 4
	a, b = strings.ToLower(a), strings.ToLower(b)
	return len(a) >= shared && len(b) >= shared && (a[:shared] == b[:shared] || a[len(a)-shared:] == b[len(b)-shared:])
}

func sorted(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
