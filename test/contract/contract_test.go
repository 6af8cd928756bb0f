// Package contract holds what releases promise to keep, as files that a change must update on purpose:
//
//	go test ./test/contract -update
package contract

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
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
