package main

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestInputIsPolledUnlessItIsAlsoTheOutput(t *testing.T) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	require.NoError(t, err)
	in, client := os.NewFile(uintptr(ends[0]), "in"), os.NewFile(uintptr(ends[1]), "client")
	defer in.Close()
	blocks := func() bool {
		flags, err := unix.FcntlInt(uintptr(ends[0]), unix.F_GETFL, 0)
		require.NoError(t, err)
		return flags&unix.O_NONBLOCK == 0
	}

	shared, _ := pollable(in, os.Stderr, in)
	assert.Same(t, in, shared)
	assert.True(t, blocks())

	polled, restore := pollable(in, os.Stderr)
	require.NoError(t, polled.SetReadDeadline(time.Now().Add(time.Minute)), "only a polled file takes a deadline")
	_, err = client.WriteString("ping")
	require.NoError(t, err)
	require.NoError(t, client.Close())
	received, err := io.ReadAll(polled)
	require.NoError(t, err)
	assert.Equal(t, "ping", string(received))
	restore()
	assert.True(t, blocks())
}
