package project

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/sandbox"
)

// RunOptions are the arguments of Run.
type RunOptions struct {
	Args []string
	// Env are NAME, to pass it on, or NAME=VALUE.
	Env   []string
	Allow sandbox.Permissions
	// Starting is called right before the command does, and Refused with each connection that it is denied.
	Starting func()
	Refused  func(*fault.Error)
}

// Run verifies a skill, runs a command under its permissions, and returns that command's exit status.
func (p *Project) Run(ctx context.Context, name string, options RunOptions) (int, error) {
	cell := sandbox.Open(sandbox.Streams{os.Stdin, os.Stdout, os.Stderr})
	defer cell.Close()
	c, err := p.confine(ctx, name, options.Allow)
	if err == nil {
		err = p.verifyToRun(ctx, c)
	}
	if err != nil {
		return 0, err
	}
	for _, arg := range options.Args {
		c.Command = append(c.Command, c.expand(arg))
	}
	rules, err := p.rules(c)
	if err != nil {
		return 0, err
	}
	command := sandbox.Command{Args: c.Command, Refused: func(v sandbox.Verdict) { options.Refused(Denied(c.key, v)) }}
	if verdict := rules.Command(command.Args); len(c.Grants[0].Shell) > 0 && !verdict.Allowed {
		return 0, Denied(c.key, verdict)
	}
	for _, variable := range options.Env {
		if value, set := os.LookupEnv(variable); set {
			command.Env = append(command.Env, variable+"="+value)
		} else if strings.Contains(variable, "=") {
			command.Env = append(command.Env, c.expand(variable))
		}
	}
	if options.Starting(); ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	status, err := cell.Run(rules, command)
	return status, explainCell(err)
}

func explainCell(err error) error {
	switch {
	case errors.Is(err, sandbox.ErrUnenforceable):
		return fault.New(fault.PermissionDenied, "nothing was run, since %v", err).WithHint("run needs Linux 6.2 with Landlock and user namespaces; docs/sandbox.md says how to allow them")
	case errors.Is(err, sandbox.ErrTooWide):
		return fault.New(fault.Usage, "%v", err).WithHint("name the folders that are needed")
	case errors.Is(err, sandbox.ErrNotStarted) && strings.HasSuffix(err.Error(), "permission denied"):
		return fault.New(fault.Usage, "%v", err).WithHint("a script that is not executable needs its interpreter before it, as in: python3 FILE")
	case errors.Is(err, sandbox.ErrNotStarted):
		return fault.New(fault.Usage, "%v", err).WithHint("a path starts from the project; for the skill's own scripts, write '$SKILL_DIR/scripts/NAME'")
	}
	return err
}

// verifyToRun hashes the folders that are about to be used, and puts them through the gates.
func (p *Project) verifyToRun(ctx context.Context, c *confinement) error {
	if p.placed()[c.key].active == nil {
		return fault.New(fault.Usage, "%s is inactive", c.key).WithHint("skillmoor activate %s", text.Arg(c.key))
	}
	errs := []error{p.checkNotices(p.manifest, p.lock, func(key string) bool { return slices.ContainsFunc(c.wants, func(w *want) bool { return w.key == key }) })}
	_, err := registry.Each(ctx, c.wants, func(w *want) (_ struct{}, err error) {
		s := &step{key: w.key, dir: c.Skills[slices.Index(c.wants, w)], want: w, state: Installed}
		s.label = p.label(s.dir)
		if info, err := os.Lstat(s.dir); err == nil && info.IsDir() {
			s.found, _ = store.HashFolder(s.dir) // what cannot be read does not match
		}
		if !w.is(s.found) {
			return struct{}{}, fault.New(fault.InstallDrift, "%s is not as it is locked, so nothing was run", s.label).WithHint("skillmoor verify %s says why, and skillmoor install mends it", w.key)
		}
		held, err := w.specimen([]*step{s})
		if err == nil {
			err = cmp.Or(w.check([]*step{s}), p.vet(c.policy, held))
		}
		return struct{}{}, err
	})
	return errors.Join(append(errs, err)...)
}
