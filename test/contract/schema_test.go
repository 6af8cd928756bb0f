package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer"

	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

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
