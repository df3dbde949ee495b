package main

import (
	"os"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/sandbox"
)

func allowFlags(own ...cli.Flag) []cli.Flag {
	return flags(append(own,
		&cli.StringSliceFlag{Name: "allow-read", Usage: "this once, also allow reading `PATTERN`"},
		&cli.StringSliceFlag{Name: "allow-write", Usage: "this once, also allow writing `PATTERN`"},
		&cli.StringSliceFlag{Name: "allow-net", Usage: "this once, also allow reaching `HOST`"}, globalFlag())...)
}

func allowed(c *cli.Context) sandbox.Permissions {
	return sandbox.Permissions{Read: c.StringSlice("allow-read"), Write: c.StringSlice("allow-write"), Network: c.StringSlice("allow-net")}
}

func sandboxCommand() *cli.Command {
	return &cli.Command{
		Name: "sandbox", Category: jobTrust, Usage: "Ask what a skill's scripts may do", HideHelpCommand: true,
		Subcommands: []*cli.Command{{
			Name: "check", Usage: "Say whether something is allowed, and by which rule; with no flag, show the rules", ArgsUsage: "NAME",
			Description: "Paths start from the project.\n\nExample: skillmoor sandbox check graph-review --read src/main.go --network api.example.com",
			Flags: allowFlags(
				&cli.StringSliceFlag{Name: "read", Usage: "may it read `PATH`?"}, &cli.StringSliceFlag{Name: "write", Usage: "may it write `PATH`?"},
				&cli.StringSliceFlag{Name: "network", Usage: "may it reach `HOST`?"}, &cli.StringSliceFlag{Name: "shell", Usage: "may it run the shell `LINE`?"}),
			Before: arguments(1, 1),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Sandboxed, error) {
				asked := sandbox.Permissions{Read: c.StringSlice("read"), Write: c.StringSlice("write"), Network: c.StringSlice("network"), Shell: c.StringSlice("shell")}
				return p.CheckSandbox(c.Context, c.Args().First(), asked, allowed(c))
			}, showSandboxed),
		}},
	}
}

func showSandboxed(p *page, s *project.Sandboxed) {
	mark := func(allowed bool) span {
		if allowed {
			return span{"allowed", green}
		}
		return span{"denied", red}
	}
	var rows [][]span
	for _, v := range s.Checks {
		rows = append(rows, []span{mark(v.Allowed), {text: string(v.Access)}, {v.Subject, bold}, {v.Rule, dim}})
	}
	for rest := s.Rules; len(rest) > 0; {
		first, patterns := rest[0], []string(nil)
		for ; len(rest) > 0 && rest[0] == (sandbox.Rule{Access: first.Access, Pattern: rest[0].Pattern, Allows: first.Allows, By: first.By}); rest = rest[1:] {
			patterns = append(patterns, rest[0].Pattern)
		}
		if !first.Allows {
			patterns = text.Some(patterns, 8)
		}
		rows = append(rows, []span{mark(first.Allows), {text: string(first.Access)}, {text: strings.Join(patterns, ", ") + " (by " + first.By + ")"}})
	}
	if p.table(rows); len(s.Rules) > 0 {
		p.line("All else is denied.")
	}
}

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Category: jobTrust, Usage: "Run a command, confined to a skill's permissions", ArgsUsage: "NAME -- COMMAND...",
		Description: "It runs in the project's folder, on Linux only. $SKILL_DIR is the skill's folder, in the arguments too.\n\n" +
			"Example: skillmoor run pdf --allow-read in.pdf --allow-write out/ -- python3 '$SKILL_DIR/scripts/split.py' in.pdf out",
		Flags:  allowFlags(&cli.StringSliceFlag{Name: "env", Usage: "pass on the variable `NAME`, or set NAME=VALUE"}),
		Before: arguments(2, -1),
		Action: func(c *cli.Context) error {
			p := project.New(project.Options{Dir: c.String("project"), Global: c.Bool("global")})
			defer p.Close()
			var told sync.Map
			tell := func(warnings ...fault.Warning) {
				diagnostics := newPage(os.Stderr)
				diagnostics.warnings(warnings)
				_ = diagnostics.flush()
			}
			warnings := p.Warnings
			status, err := p.Run(c.Context, c.Args().First(), project.RunOptions{
				Args: c.Args().Tail(), Env: c.StringSlice("env"), Allow: allowed(c),
				Starting: func() {
					tell(warnings()...)
					warnings = func() []fault.Warning { return nil }
				},
				Refused: func(denial *fault.Error) {
					if _, again := told.LoadOrStore(denial.Message, true); !again {
						tell(fault.Warning{Message: denial.Message, Hint: denial.Hint})
					}
				},
			})
			if err != nil { // otherwise the streams are the command's alone
				status = emit(formatOf(c.Bool), envelope.New[struct{}]("run", nil, warnings(), err), nil)
			}
			return exitStatus(status)
		},
	}
}
