package kube

import (
	"os/exec"
	"syscall"
)

// detach keeps a plugin from prompting on the client's console.
func detach(cmd *exec.Cmd) {
	const createNoWindow = 0x08000000
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
