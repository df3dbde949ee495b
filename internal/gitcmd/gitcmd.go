// Package gitcmd runs the user's git in their own repositories, for what depends on their
// settings and credentials. Fetching skills never needs it.
package gitcmd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"

	"github.com/skillmoor/skillmoor/internal/source"
)

// In is git in a folder.
type In string

// Output runs git with the given input, and returns what it prints. An error holds what it said.
func (dir In) Output(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "--no-optional-locks"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(dir), bytes.NewReader(input), &stderr
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		cmd.Env = append(cmd.Environ(), "GIT_TERMINAL_PROMPT=0")
	}
	out, err := cmd.Output()
	if err != nil {
		said := strings.Join(strings.Fields(source.RedactURLs(stderr.String())), " ")
		return out, fmt.Errorf("git %s: %s", args[0], cmp.Or(said, err.Error()))
	}
	return out, nil
}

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
