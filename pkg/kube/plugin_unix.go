//go:build unix

package kube

import (
	"os/exec"
	"syscall"
)

// detach keeps a plugin from prompting on the client's terminal, and ends its children with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
