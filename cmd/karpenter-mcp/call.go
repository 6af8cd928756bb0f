package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/karpentermcp/karpenter-mcp/internal/serve"
	"github.com/karpentermcp/karpenter-mcp/internal/textfile"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

func callCommand(app *app) *cobra.Command {
	var (
		asJSON bool
		gate   gate
	)
	command := &cobra.Command{
		Use:   "call TOOL [key=value ...]",
		Short: "Run one tool and print its answer",
		Long: `Run one tool and print its answer. key=@file reads the value from a file, key=@- from
standard input, and key=@@text gives the value @text.

Exit codes: 1 the tool failed, 2 wrong usage, and with --fail-on, 3 for such a finding
or else 4 when the data was stale or incomplete.`,
		Example: `  karpenter-mcp call cluster_overview --demo
  karpenter-mcp call list_nodeclaims state=failed --json
  karpenter-mcp call preview_change manifests=@nodepool.yaml --fail-on warning
  karpenter-mcp call cluster_overview --fail-on critical --ignore nodepool.limit_reached:NodePool/batch`,
		ValidArgsFunction: app.completeCall,
		RunE: func(command *cobra.Command, args []string) error {
			toolbox := app.toolbox()
			defer toolbox.Close()
			if len(args) == 0 {
				return usageErrorf("name a tool: %s", strings.Join(toolbox.Names(), ", "))
			}
			if err := gate.validate(); err != nil {
				return err
			}
			arguments, err := parseArguments(args[1:], standardInput(command, app))
			if err != nil {
				return err
			}
			result, err := toolbox.Call(command.Context(), args[0], arguments)
			if _, wrong := errors.AsType[*tools.UsageError](err); wrong {
				return statusError{exitUsage, err}
			} else if err != nil {
				return err
			}
			answer := result.Text
			if asJSON {
				answer = string(result.JSON)
			}
			if _, err := fmt.Fprintln(command.OutOrStdout(), strings.TrimRight(answer, "\n")); err != nil {
				return err
			}
			return gate.judge(result)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the structured form of the answer")
	gate.addFlags(command)
	return command
}

// standardInput is nil when a snapshot, metrics or a log is to come from it.
func standardInput(command *cobra.Command, app *app) io.Reader {
	if app.readsStandardInput() {
		return nil
	}
	return command.InOrStdin()
}

func parseArguments(pairs []string, stdin io.Reader) (map[string]any, error) {
	arguments := map[string]any{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, usageErrorf("%q is not key=value: write, for example, name=web", pair)
		}
		if _, repeated := arguments[key]; repeated {
			return nil, usageErrorf("%q is given twice", key)
		}
		if file, err := os.Stat(value); err == nil && file.Mode().IsRegular() && (key == "manifests" || key == "patch") {
			return nil, usageErrorf("%s takes text: to read that file, write %[1]s=@%s", key, value)
		}
		if path, ok := strings.CutPrefix(value, "@"); ok {
			var err error
			if value, err = readValue(path, stdin); err != nil {
				return nil, usageErrorf("reading %s: %w", key, err)
			}
			if path == "-" {
				stdin = nil
			}
		}
		arguments[key] = value
	}
	return arguments, nil
}

func readValue(path string, stdin io.Reader) (string, error) {
	switch {
	case strings.HasPrefix(path, "@"):
		return path, nil
	case path != "-":
		file, err := textfile.Open(path, serve.MaxRequestBytes)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		return readText(file, path)
	case stdin == nil:
		return "", errInputTwice
	}
	decoded, err := textfile.Read(stdin, serve.MaxRequestBytes)
	if err != nil {
		return "", err
	}
	return readText(decoded, "standard input")
}

// readText refuses an empty value, which a tool would take as absent and answer another question.
func readText(r io.Reader, name string) (string, error) {
	content, err := io.ReadAll(r)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if strings.TrimSpace(string(content)) == "" {
		return "", fmt.Errorf("%s is empty", name)
	}
	return string(content), nil
}
