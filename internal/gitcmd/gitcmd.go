// Package gitcmd runs the user's git in their own repositories, for what depends on their
// settings and credentials. Fetching a public repository never needs it.
package gitcmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/skillmoor/skillmoor/internal/source"
)

// In is git in a folder.
type In string

// Output runs git with the given input, and returns what it prints. An error holds what it said.
func (dir In) Output(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := command(ctx, args)
	if cmd.Dir = string(dir); !term.IsTerminal(int(os.Stdin.Fd())) {
		cmd = Detached(cmd)
	}
	return output(cmd, input, args[0])
}

// Unattended is Output, in the working directory, for a git that must ask nobody even where there is a terminal.
func Unattended(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	return output(Detached(command(ctx, args)), input, args[0])
}

// Linger is how long to wait for the pipes of a program that has ended. A daemon that it
// started, such as ssh's ControlMaster, keeps them open.
const Linger = 200 * time.Millisecond

// Detached keeps a program, and all that it starts, from waiting for a person. cmd must have a context.
func Detached(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Environ(), "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	if os.Getenv("SSH_ASKPASS_REQUIRE") != "force" { // it is otherwise a window
		cmd.Env = append(cmd.Env, "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never")
	}
	leaveTerminal(cmd)
	return cmd
}

func command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "--no-optional-locks"}, args...)...)
	if args[0] == "credential" { // a pull request can make a folder look like a bare repository, with a helper of its own
		cmd.Args = slices.Insert(cmd.Args, 1, "-c", "safe.bareRepository=explicit")
	}
	cmd.WaitDelay = Linger
	return cmd
}

func output(cmd *exec.Cmd, input []byte, name string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said := strings.Join(strings.Fields(source.RedactURLs(stderr.String())), " ")
		return out, &failure{"git " + name + ": " + cmp.Or(said, err.Error()), err}
	}
	return out, nil
}

type failure struct {
	said  string
	cause error
}

func (f *failure) Error() string { return f.said }
func (f *failure) Unwrap() error { return f.cause }

// Line runs git, and returns what it prints without the final line end.
func (dir In) Line(ctx context.Context, args ...string) (string, error) {
	out, err := dir.Output(ctx, nil, args...)
	return strings.TrimRight(string(out), "\r\n"), err
}

// Fields runs a git command that prints fields ended by NUL, with any input given the same way.
func (dir In) Fields(ctx context.Context, input []string, args ...string) ([]string, error) {
	var joined []byte
	for _, field := range input {
		joined = append(append(joined, field...), 0)
	}
	out, err := dir.Output(ctx, joined, args...)
	fields := strings.Split(string(out), "\x00")
	return fields[:len(fields)-1], err
}

// Literal returns the pathspec for exactly this path.
func Literal(path string) string { return ":(literal)" + path }
