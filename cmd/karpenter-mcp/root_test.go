package main

import (
	"os"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandAndSharedFlagIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	root := rootCommand(&app{})
	for _, command := range root.Commands() {
		assert.Contains(t, string(page), "`karpenter-mcp "+command.Name())
	}
	for _, flags := range []*pflag.FlagSet{root.LocalFlags(), callCommand(&app{}).Flags()} {
		flags.VisitAll(func(flag *pflag.Flag) { assert.Regexp(t, "`--"+flag.Name+"[ `]", string(page)) })
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range rootCommand(&app{}).Commands() {
		assert.Contains(t, command.Example, "karpenter-mcp "+command.Name())
	}
}
