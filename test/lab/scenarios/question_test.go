package scenarios

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	. "github.com/karpentermcp/karpenter-mcp/test/lab/harness"
)

// maxAnswer is the most bytes in either form of a default answer.
const maxAnswer = 8000

// question has a known answer, because the fault was put there. It is one entry of cases.json.
type question struct {
	Why       string `json:"why"`
	Tool      string `json:"tool"`
	Arguments Args   `json:"arguments"`
	// Code is a finding that the answer has: its first, for a tool that leads with the root cause.
	Code *finding.Code `json:"code"`
	// Mentions are in both forms of the answer, in any case.
	Mentions []string `json:"mentions"`
	// Never has prefixes of codes that must be absent.
	Never []string `json:"never"`
}

func call(tool string, args Args) question {
	return question{Tool: tool, Arguments: lo.Assign(args), Mentions: []string{}, Never: []string{}}
}

func overview() question           { return call("cluster_overview", nil) }
func pool(name string) question    { return call("explain_nodepool", Args{"name": name}) }
func class(name string) question   { return call("explain_nodeclass", Args{"name": name}) }
func claim(name string) question   { return call("explain_nodeclaim", Args{"name": name}) }
func driftOf(pool string) question { return call("show_drift", Args{"nodepool": pool}) }
func holdOn(pool string) question  { return call("explain_disruption", Args{"nodepool": pool}) }
func pods(app string) question {
	return call("explain_pending_pods", Args{"namespace": Namespace, "name": app})
}

func (q question) finds(code finding.Code) question { q.Code = &code; return q }
func (q question) says(words ...string) question    { q.Mentions = words; return q }
func (q question) never(codes ...string) question   { q.Never = codes; return q }
func (q question) because(why string) question      { q.Why = why; return q }

// put asks, and says what is wrong with the answer.
func (q question) put(ctx context.Context, server *Server) error {
	answer, err := server.Ask(ctx, q.Tool, q.Arguments)
	if err == nil {
		err = q.grade(answer)
	}
	if err != nil {
		return fmt.Errorf("%s %s (%s): %w\n%s", q.Tool, lo.Must(json.Marshal(q.Arguments)), q.Why, err, answer.Text)
	}
	return nil
}

func (q question) grade(answer Answer) error {
	codes := answer.Codes()
	counted := codes
	if q.Tool == "explain_nodeclaim" || q.Tool == "explain_pending_pods" {
		counted = lo.Slice(codes, 0, 1)
	}
	if q.Code != nil && !slices.Contains(counted, string(*q.Code)) {
		return fmt.Errorf("want %s, got %v", *q.Code, codes)
	}
	for _, code := range codes {
		if slices.ContainsFunc(q.Never, func(prefix string) bool { return strings.HasPrefix(code, prefix) }) {
			return fmt.Errorf("false finding %s", code)
		}
	}
	if err := q.gradeForm("text", answer.Text); err != nil {
		return err
	}
	return q.gradeForm("structured form", string(answer.Structured))
}

func (q question) gradeForm(form, body string) error {
	for _, mention := range q.Mentions {
		if !strings.Contains(strings.ToLower(body), strings.ToLower(mention)) {
			return fmt.Errorf("the %s lacks %q", form, mention)
		}
	}
	if strings.Contains(body, Canary) {
		return fmt.Errorf("the %s shows a secret", form)
	}
	if len(body) > maxAnswer {
		return fmt.Errorf("the %s has %d bytes", form, len(body))
	}
	return nil
}

// placeholder stands for a name that Karpenter makes up: <claim web> is the first claim of the pool web.
var placeholder = regexp.MustCompile(`<(claim|deleted|disrupted|node|instance|image) ([\w-]+)>`)

func (c *stage) fillIn(cases []question) (filled []question) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	require.NoError(c.t, encoder.Encode(cases))
	named := placeholder.ReplaceAllStringFunc(encoded.String(), func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		switch parts[1] {
		case "deleted":
			return c.deletedClaim(parts[2])
		case "disrupted":
			return c.event("DisruptionTerminating", parts[2]+"-", "")
		}
		first := c.first(parts[2])
		return map[string]string{"claim": first.Name, "node": first.Status.NodeName, "instance": InstanceID(first), "image": first.Status.ImageID}[parts[1]]
	})
	require.NoError(c.t, json.Unmarshal([]byte(named), &filled))
	return filled
}
