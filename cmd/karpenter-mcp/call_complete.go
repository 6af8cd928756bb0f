package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/spf13/cobra"
)

// completeCall offers tools, then their arguments, then the values of an argument that has few.
// It reads no cluster.
func (a *app) completeCall(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	toolbox := a.toolbox()
	defer toolbox.Close()
	if len(args) == 0 {
		return toolbox.Names(), cobra.ShellCompDirectiveNoFileComp
	}
	tool := toolbox.Server().GetTool(args[0])
	if tool == nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	choices := argumentChoices(tool.Tool)
	var offers []cobra.Completion
	if key, _, ok := strings.Cut(typed, "="); ok {
		for _, value := range choices[key] {
			offers = append(offers, key+"="+value)
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		if !slices.ContainsFunc(args[1:], func(pair string) bool { return strings.HasPrefix(pair, key+"=") }) {
			offers = append(offers, key+"=")
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// argumentChoices maps each argument of a tool to the values that its schema lists, if any.
func argumentChoices(tool mcp.Tool) map[string][]string {
	var published struct {
		InputSchema struct {
			Properties map[string]struct{ Enum []string }
		}
	}
	encoded, _ := json.Marshal(tool)
	_ = json.Unmarshal(encoded, &published)
	choices := map[string][]string{}
	for name, property := range published.InputSchema.Properties {
		choices[name] = property.Enum
	}
	return choices
}
