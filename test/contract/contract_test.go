// Package contract holds what releases promise to keep, as files that a change must update on purpose:
//
//	go test ./test/contract -update
package contract

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

var update = flag.Bool("update", false, "rewrite the checked-in files")

func requireFile(t *testing.T, path, content string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	checkedIn, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(checkedIn), content, "if this change is meant, and takes nothing away, run: go test ./test/contract -update")
}

func listedTools(t *testing.T) []mcp.Tool {
	t.Helper()
	box := tools.New(tools.Options{})
	t.Cleanup(box.Close)
	served := box.Server().ListTools()
	var listed []mcp.Tool
	for _, name := range slices.Sorted(maps.Keys(served)) {
		listed = append(listed, served[name].Tool)
	}
	return listed
}

type schema struct {
	Type, Description    string
	Enum, Required       []string
	Items                *schema
	AdditionalProperties *schema
	Properties           map[string]*schema
}

func parseSchema(t *testing.T, raw json.RawMessage) *schema {
	t.Helper()
	var parsed schema
	require.NoError(t, json.Unmarshal(raw, &parsed))
	return &parsed
}

// lines spells a schema one field a line, so that a diff shows what came or went.
func (s *schema) lines(path string) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		field, place := s.Properties[name], path+"."+name
		for field.Items != nil || field.AdditionalProperties != nil {
			if field.Items != nil {
				field, place = field.Items, place+"[]"
			} else {
				field, place = field.AdditionalProperties, place+".*"
			}
		}
		line := place + " " + field.Type
		if slices.Contains(s.Required, name) {
			line += " required"
		}
		lines = append(append(lines, strings.TrimSpace(line+" "+strings.Join(field.Enum, "|"))), field.lines(place)...)
	}
	return lines
}

func TestToolSchemas(t *testing.T) {
	var lines []string
	for _, tool := range listedTools(t) {
		assert.True(t, *tool.Annotations.ReadOnlyHint, tool.Name)
		lines = slices.Concat(lines, parseSchema(t, tool.RawInputSchema).lines(tool.Name+" takes "), parseSchema(t, tool.RawOutputSchema).lines(tool.Name+" gives "))
	}
	requireFile(t, "testdata/tools.txt", strings.Join(lines, "\n")+"\n")
}

func TestToolsCostAConversationLittle(t *testing.T) {
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	require.NoError(t, err)
	total := 0
	for _, tool := range listedTools(t) {
		count, err := codec.Count(fmt.Sprintf(`{"name":%q,"description":%q,"input_schema":%s}`, tool.Name, tool.Description, tool.RawInputSchema))
		require.NoError(t, err)
		total += count
	}
	t.Log(total, "tokens")
	assert.Less(t, total, 4000)
}

func TestFindingReference(t *testing.T) {
	requireFile(t, "../../docs/findings.md", finding.Reference())
}

func TestToolReference(t *testing.T) {
	const marker = "<!-- The rest is generated: go test ./test/contract -update -->\n"
	written, err := os.ReadFile("../../docs/tools.md")
	require.NoError(t, err)
	introduction, _, found := strings.Cut(string(written), marker)
	require.True(t, found)
	var page strings.Builder
	for _, tool := range listedTools(t) {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", tool.Name, tool.Description)
		writeArguments(&page, parseSchema(t, tool.RawInputSchema))
		fields := slices.DeleteFunc(slices.Sorted(maps.Keys(parseSchema(t, tool.RawOutputSchema).Properties)), func(name string) bool {
			return slices.Contains([]string{"summary", "findings", "notes", "omitted", "source"}, name)
		})
		if len(fields) > 0 {
			fmt.Fprintf(&page, "\nIts own result fields: `%s`.\n", strings.Join(fields, "`, `"))
		}
	}
	requireFile(t, "../../docs/tools.md", introduction+marker+page.String())
}

func writeArguments(page *strings.Builder, input *schema) {
	header := "\n| Argument | Type | |\n|---|---|---|\n"
	for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
		if name == "context" || name == "limit" || name == "cursor" {
			continue
		}
		argument := input.Properties[name]
		notes := []string{argument.Description}
		if len(argument.Enum) > 0 {
			notes = append(notes, "`"+strings.Join(argument.Enum, "`, `")+"`")
		}
		if slices.Contains(input.Required, name) {
			notes = append(notes, "Required")
		}
		notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
		fmt.Fprintf(page, "%s| `%s` | %s | %s |\n", header, name, argument.Type, strings.Join(notes, ". "))
		header = ""
	}
}

func TestTheReadmesAnswerIsReal(t *testing.T) {
	box := tools.New(tools.Options{Source: kube.Options{Demo: true}})
	t.Cleanup(box.Close)
	result, err := box.Call(t.Context(), "explain_pending_pods", map[string]any{"namespace": "apps", "name": "ledger"})
	require.NoError(t, err)
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	assert.Contains(t, string(readme), "```text\n"+result.Text+"\n```")
}
