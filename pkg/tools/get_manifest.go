package tools

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

var _ = register(tool[manifestArguments, *manifestAnswer]{
	name:        "get_manifest",
	title:       "Get a manifest",
	description: "One NodePool, NodeClaim, node class or NodeOverlay as clean YAML, with user data redacted. For drafting an edit; the explain tools are better for diagnosis.",
	mayNeed:     append([]karpenter.Kind{karpenter.KindNodeOverlay}, karpenterKinds...),
	whole:       true,
	run:         getManifest,
})

type manifestArguments struct {
	Kind   string `json:"kind" help:"Such as NodePool or EC2NodeClass"`
	Name   string `json:"name" help:"The object's name" required:"true" verbatim:"true"`
	Status bool   `json:"status" help:"Include status; a NodeClaim always has it"`
}

type manifestAnswer struct {
	answer
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Redacted bool   `json:"redacted"`
	Manifest string `json:"manifest" verbatim:"true"`
}

func getManifest(q *question, arguments manifestArguments) (*manifestAnswer, error) {
	object, err := q.object(arguments.Kind, arguments.Name)
	if err != nil {
		return nil, err
	}
	kept := q.Manifest(object)
	if kept == nil {
		return nil, fmt.Errorf("the manifest of %s could not be kept. Read it with kubectl", object.Ref())
	}
	manifest, _ := redact.ShowValue(kept.Object).(map[string]any)
	tidy(manifest, arguments.Status || karpenter.KindOf(object.Type.GroupKind()) == karpenter.KindNodeClaim)
	encoded, err := yaml.Marshal(manifest)
	if err != nil {
		return nil, fmt.Errorf("writing %s as YAML: %w", object.Ref(), err)
	}
	a := &manifestAnswer{Kind: object.Type.Kind, Name: object.Name, Manifest: visible(string(encoded))}
	a.Summary, a.Redacted = object.Ref()+".", strings.Contains(a.Manifest, redact.Hidden)
	if a.Redacted {
		a.note("Do not apply this as it is: %s would overwrite the real value. Edit with a patch. preview_change takes the placeholder as unchanged.", redact.Hidden)
	}
	return a, nil
}

// tidy removes what the API server keeps for itself.
func tidy(manifest map[string]any, withStatus bool) {
	for _, field := range []string{"managedFields", "resourceVersion", "uid", "selfLink"} {
		unstructured.RemoveNestedField(manifest, "metadata", field)
	}
	if !withStatus {
		delete(manifest, "status")
		unstructured.RemoveNestedField(manifest, "metadata", "creationTimestamp")
		unstructured.RemoveNestedField(manifest, "metadata", "generation")
	}
}

// visible spells out the invisible characters that YAML would let through.
func visible(document string) string {
	var shown strings.Builder
	for _, r := range document {
		if r != '\n' && r != '\t' && text.Invisible(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// object finds one of Karpenter's objects. The kind may come before the name, or be left out where the name is unique.
func (q *question) object(kind, name string) (*karpenter.Object, error) {
	name = strings.TrimSpace(name)
	if prefix, rest, found := strings.Cut(name, "/"); found {
		kind, name = prefix, rest
	}
	candidates, roles := q.objectsOfKind(kind, q.ClaimsNamed(name))
	if len(roles) == 0 {
		return nil, usagef("%s is not one of Karpenter's kinds here. Use NodePool, NodeClaim, NodeOverlay, or the class's kind, such as EC2NodeClass", text.Quote(kind))
	}
	named := lo.Filter(candidates, func(o *karpenter.Object, _ int) bool { return o.Name == name })
	if exact := lo.Filter(named, func(o *karpenter.Object, _ int) bool { return isKind(kind, o.Type.Kind) }); kind != "" && len(exact) == 1 {
		return exact[0], nil
	}
	switch len(named) {
	case 0:
		candidates, _ = q.objectsOfKind(kind, q.Claims())
		// Few clusters have overlays, so their absence from a dump hides no more likely object.
		role := lo.FindOrElse(roles, roles[0], func(role karpenter.Kind) bool { return role != karpenter.KindNodeOverlay && !q.Read(role) })
		return nil, q.notFound(role, name, lo.Map(candidates, func(o *karpenter.Object, _ int) string { return o.Name }))
	case 1:
		return named[0], nil
	}
	return nil, fmt.Errorf("several objects have that name: %s. Pass kind", strings.Join(lo.Map(named, func(o *karpenter.Object, _ int) string { return o.Ref() }), ", "))
}

// objectsOfKind looks among the claims that it is given, since they are many.
// It also returns the roles that the kind can mean, whether or not there are such objects.
func (q *question) objectsOfKind(kind string, claims []*karpenter.Claim) (objects []*karpenter.Object, roles []karpenter.Kind) {
	add := func(role karpenter.Kind, all []*karpenter.Object, otherNames ...string) {
		matching := lo.Filter(all, func(o *karpenter.Object, _ int) bool { return isKind(kind, string(role)) || isKind(kind, o.Type.Kind) })
		if len(matching) > 0 || lo.SomeBy(append(otherNames, string(role)), func(name string) bool { return isKind(kind, name) }) {
			objects, roles = append(objects, matching...), append(roles, role)
		}
	}
	add(karpenter.KindNodePool, lo.Map(q.Pools(), func(o *karpenter.Pool, _ int) *karpenter.Object { return &o.Object }), "Provisioner")
	add(karpenter.KindNodeClass, lo.Map(q.Classes(), func(o *karpenter.Class, _ int) *karpenter.Object { return &o.Object }), "EC2NodeClass", "AKSNodeClass", "AWSNodeTemplate")
	add(karpenter.KindNodeClaim, lo.Map(claims, func(o *karpenter.Claim, _ int) *karpenter.Object { return &o.Object }), "Machine")
	add(karpenter.KindNodeOverlay, lo.Map(q.Overlays(), func(o *karpenter.Overlay, _ int) *karpenter.Object { return &o.Object }))
	return objects, roles
}

// isKind takes a kind as kubectl does: in any case, in the plural, with its group. "" is any kind.
func isKind(given, kind string) bool {
	given, _, _ = strings.Cut(given, ".")
	if len(given) < len(kind) {
		return given == ""
	}
	ending := strings.ToLower(given[len(kind):])
	return strings.EqualFold(given[:len(kind)], kind) && (ending == "" || ending == "s" || ending == "es")
}

func (a *manifestAnswer) write(p *page) { p.block("yaml", a.Manifest) }
