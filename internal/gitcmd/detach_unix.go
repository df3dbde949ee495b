//go:build unix

package gitcmd

import (
	"os/exec"
	"syscall"
)

// leaveTerminal starts a session of its own, in which /dev/tty cannot be opened. Stopping
// the command stops all that it started there.
func leaveTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
