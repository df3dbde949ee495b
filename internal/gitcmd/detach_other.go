//go:build !unix

package gitcmd

import "os/exec"

// leaveTerminal has only the environment to go by here.
func leaveTerminal(*exec.Cmd) {}
