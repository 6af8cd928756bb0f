package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// serverName is what a client calls this server.
const serverName = "karpenter"

// client is one MCP client's way of being configured.
type client struct {
	instruction func() string
	format      func(launch) string
}

var clients = map[string]client{
	"claude-desktop": {
		mergeInto(os.UserConfigDir, "Claude/claude_desktop_config.json"),
		func(l launch) string { return serversJSON("mcpServers", l) },
	},
	"claude-code": {
		func() string { return "Run this command:" },
		func(l launch) string {
			l.Type = stdio
			return "claude mcp add-json --scope user " + serverName + " '" + strings.ReplaceAll(toJSON(l, ""), "'", `\u0027`) + "'"
		},
	},
	"vscode": {
		mergeInto(os.UserConfigDir, "Code/User/mcp.json"),
		func(l launch) string {
			l.Type = stdio
			return serversJSON("servers", l)
		},
	},
	"cursor": {
		mergeInto(os.UserHomeDir, ".cursor/mcp.json"),
		func(l launch) string { return serversJSON("mcpServers", l) },
	},
	"codex": {mergeInto(os.UserHomeDir, ".codex/config.toml"), serverTOML},
}

func mergeInto(folder func() (string, error), file string) func() string {
	return func() string {
		base, _ := folder() // without it, the file's usual name still helps
		return "Merge this into " + filepath.Join(base, filepath.FromSlash(file)) + ", and restart the client:"
	}
}

func serversJSON(key string, l launch) string {
	return toJSON(map[string]map[string]launch{key: {serverName: l}}, "  ")
}

// serverTOML relies on JSON's strings and lists of strings being TOML's too.
func serverTOML(l launch) string {
	table := "[mcp_servers." + serverName
	lines := []string{table + "]", "command = " + toJSON(l.Command, ""), "args = " + toJSON(l.Args, "")}
	if len(l.Env) > 0 {
		lines = append(lines, "", table+".env]")
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		lines = append(lines, name+" = "+toJSON(l.Env[name], ""))
	}
	return strings.Join(lines, "\n")
}

func toJSON(value any, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // only strings, which always encode
	return strings.TrimSpace(out.String())
}
