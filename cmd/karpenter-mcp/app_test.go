package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func assertWrongUsage(t *testing.T, complaint string, args ...string) {
	t.Helper()
	root := rootCommand(&app{})
	root.SetArgs(args)
	root.SetOut(io.Discard)
	err := root.ExecuteContext(t.Context())
	status, _ := errors.AsType[statusError](err)
	assert.Equal(t, exitUsage, status.code, args)
	assert.ErrorContains(t, err, complaint, args)
}

func TestStandardInputHasOneReader(t *testing.T) {
	for line, complaint := range map[string]string{
		"--demo --logs -":                                  "carries the protocol",
		"--demo --metrics -":                               "carries the protocol",
		"config cursor --demo --logs -":                    "name a file",
		"call list_nodepools --snapshot - --metrics -":     "only once",
		"call preview_change manifests=@- --demo --logs -": "only once",
	} {
		assertWrongUsage(t, complaint, strings.Fields(line)...)
	}
}

func TestAnEmptyValueLiftsNoRestriction(t *testing.T) {
	assertWrongUsage(t, "--fail-on is empty", "call", "cluster_overview", "--demo", "--fail-on", "")
	for _, flag := range []string{"--contexts", "--token-file", "--oidc-issuer", "--oidc-scopes", "--tls-cert", "--tls-key"} {
		assertWrongUsage(t, flag+" is empty", "--demo", flag, "")
	}
}
