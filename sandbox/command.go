package sandbox

import (
	"errors"
	"os"
)

// Command is what to run in a Cell.
type Command struct {
	Args []string
	// Env are NAME=VALUE, beyond the few variables that always pass.
	Env []string
	// Refused, if set, is told of each connection that the proxy refuses, on any goroutine.
	Refused func(Verdict)
}

// Streams are a command's standard input, output and error.
type Streams [3]*os.File

// The ways in which a command does not get to run.
var (
	ErrUnenforceable = errors.New("the rules cannot be enforced")
	ErrTooWide       = errors.New("/, /proc, /sys and /dev cannot be allowed")
	ErrNotStarted    = errors.New("the command did not start")
)
