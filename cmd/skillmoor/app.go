package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
)

// The jobs that help groups commands by.
const (
	jobPin  = "Pin"
	jobFind = "Find"
	jobHelp = "Help"
)

func commands() []*cli.Command {
	return []*cli.Command{
		initCommand(), addCommand(), removeCommand(), installCommand(), lockCommand(), verifyCommand(), listCommand(), infoCommand(),
		providerCommand(), fetchCommand(), cacheCommand(),
		versionCommand(),
	}
}

// exitStatus carries a status out of a command that has already said why.
type exitStatus int

func (exitStatus) Error() string { return "the command failed" }

func run(ctx context.Context, args []string) int {
	app := &cli.App{
		Name:                      "skillmoor",
		Usage:                     "pin, install and verify agent skills from git repositories",
		UsageText:                 "skillmoor COMMAND [ARGUMENTS] [FLAGS]",
		Description:               "Start with: skillmoor add OWNER/REPO --list",
		Commands:                  commands(),
		HideVersion:               true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	line, err := arrange(app.Commands, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, line.args...))
	}
	if status, reported := errors.AsType[exitStatus](err); reported || err == nil {
		return int(status)
	}
	if _, explained := errors.AsType[*fault.Error](err); !explained {
		err = fault.New(fault.Usage, "%v", err).WithHint("skillmoor help")
	}
	return emit(line.format, envelope.New[struct{}](line.command, nil, nil, err), nil)
}

// action makes a command's action from an operation, and the way to show its result as text.
func action[T any](operate func(*cli.Context, *project.Project) (*T, error), show func(*page, *T)) cli.ActionFunc {
	return func(c *cli.Context) error {
		bars := newProgress()
		p := project.New(project.Options{
			Dir: c.String("project"), Global: c.Bool("global"), Offline: c.Bool("offline"), Progress: bars.reporter(),
			Waiting: func() { note("waiting for another skillmoor to finish with this project") },
		})
		data, err := operate(c, p)
		p.Close()
		bars.finish()
		if err != nil && c.Err() != nil {
			err = fault.New(fault.IOFailed, "interrupted, with nothing changed")
		}
		command := strings.TrimPrefix(c.Command.HelpName, c.App.Name+" ")
		if status := emit(formatOf(c.Bool), envelope.New(command, data, p.Warnings(), err), show); status != 0 {
			return exitStatus(status)
		}
		return nil
	}
}

// flags returns a command's own flags, followed by those that every command takes.
func flags(own ...cli.Flag) []cli.Flag {
	const common = "Every command:"
	own = append(own,
		&cli.BoolFlag{Name: "json", Usage: "print one JSON envelope", Category: common},
		&cli.BoolFlag{Name: "jsonl", Usage: "print that envelope on one line", Category: common},
		&cli.BoolFlag{Name: "text", Usage: "print text (the default)", Category: common},
		&cli.BoolFlag{Name: "offline", Usage: "contact no provider; use only the cache", Category: common},
		&cli.StringFlag{Name: "project", Usage: "work on the project in `DIR`", Category: common},
	)
	for _, flag := range own {
		if boolean, ok := flag.(*cli.BoolFlag); ok {
			boolean.DisableDefaultText = true
		}
	}
	return own
}

func globalFlag() cli.Flag {
	return &cli.BoolFlag{Name: "global", Aliases: []string{"g"}, Usage: "work on your own skills, for every project"}
}

func dryRunFlag() cli.Flag {
	return &cli.BoolFlag{Name: "dry-run", Usage: "show what would change, and change nothing"}
}

func forceFlag() cli.Flag {
	return &cli.BoolFlag{Name: "force", Usage: "replace edited folders, after moving them to a backup"}
}

func changeOptions(c *cli.Context) project.ChangeOptions {
	return project.ChangeOptions{Force: c.Bool("force"), DryRun: c.Bool("dry-run")}
}

// boolOrCI returns a flag that defaults to true when CI is set.
func boolOrCI(c *cli.Context, name string) bool {
	if c.IsSet(name) {
		return c.Bool(name)
	}
	ci := strings.ToLower(os.Getenv("CI"))
	return ci != "" && ci != "0" && ci != "false"
}

// arguments checks the number of arguments. most is negative if there is no limit.
func arguments(fewest, most int) cli.BeforeFunc {
	return func(c *cli.Context) error {
		if c.NArg() >= fewest && (most < 0 || c.NArg() <= most) {
			return nil
		}
		problem := "too many arguments"
		if c.NArg() < fewest {
			problem = "an argument is missing"
		}
		return fault.New(fault.Usage, "%s", problem).WithHint("%s", strings.TrimSpace(c.Command.HelpName+" "+c.Command.ArgsUsage))
	}
}

// version is set by the linker in a release.
var version string

type versionData struct {
	Version string `json:"version"`
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Category: jobHelp, Usage: "Print the version", Description: "Example: skillmoor version --json",
		Flags: flags(), Before: arguments(0, 0),
		Action: action(func(*cli.Context, *project.Project) (*versionData, error) {
			if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
				return &versionData{info.Main.Version[1:]}, nil
			}
			return &versionData{cmp.Or(version, "0.1.0-dev")}, nil
		}, func(p *page, v *versionData) { p.line("skillmoor " + v.Version) }),
	}
}
