package main

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/registry"
)

// The jobs that help groups commands by.
const (
	jobPin    = "Pin"
	jobChange = "Change"
	jobFind   = "Find"
	jobAuthor = "Author"
	jobTrust  = "Trust"
	jobMove   = "Move"
	jobServe  = "Serve"
	jobHelp   = "Help"
)

func commands() []*cli.Command {
	return []*cli.Command{
		initCommand(), addCommand(), removeCommand(), installCommand(), lockCommand(), verifyCommand(), listCommand(), infoCommand(),
		outdatedCommand(), updateCommand(), diffCommand(), resolveCommand(), treeCommand(), whyCommand(),
		activeCommand("activate", "Put deactivated skills back in the agent folders", true),
		activeCommand("deactivate", "Keep skills locked and cached, but out of the agent folders", false),
		providerCommand(), searchCommand(), recommendCommand(), fetchCommand(), checkCommand(), cacheCommand(),
		newCommand(), validateCommand(), linkCommand(), unlinkCommand(), publishCommand(),
		markCommand("deprecate", "Have releases warn whoever uses them", registry.Deprecated),
		markCommand("yank", "Keep releases from being newly chosen", registry.Yanked),
		markCommand("quarantine", "Have releases refused, even from a lock", registry.Quarantined), signCommand(),
		auditCommand(), approveCommand(), sbomCommand(), trustedRootCommand(), sandboxCommand(), runCommand(),
		importCommand(), bundleCommand(), mcpCommand(), contextCommand(), lessonCommand(),
		doctorCommand(), completionCommand(), schemaCommand(), versionCommand(),
	}
}

// exitStatus carries a status out of a command that has already said why.
type exitStatus int

func (exitStatus) Error() string { return "the command failed" }

func run(ctx context.Context, args []string) int {
	if len(args) > 0 && args[0] == completeWord {
		complete(ctx, args[1:])
		return 0
	}
	commands := commands()
	app := &cli.App{
		Name:                      "skillmoor",
		CustomAppHelpTemplate:     overview(commands),
		Commands:                  commands,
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
	return perform(show, func(c *cli.Context, options project.Options) (*T, []fault.Warning, error) {
		p := project.New(options)
		defer p.Close()
		data, err := operate(c, p)
		return data, p.Warnings(), err
	})
}

// question is action for a command that asks the library, as its MCP tool does.
func question[T any](ask func(*cli.Context, *library.Reader) (*T, error), show func(*page, *T)) cli.ActionFunc {
	return perform(show, func(c *cli.Context, options project.Options) (*T, []fault.Warning, error) {
		r := library.New(library.Options{Options: options, Version: ownVersion()}).Reader()
		data, err := ask(c, r)
		return data, r.Warnings(), err
	})
}

func perform[T any](show func(*page, *T), work func(*cli.Context, project.Options) (*T, []fault.Warning, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		bars := newProgress()
		data, warnings, err := work(c, project.Options{
			Dir: c.String("project"), Global: c.Bool("global"), Offline: c.Bool("offline"), Mode: project.Mode(c.String("mode")), Progress: bars.reporter(),
			Waiting: func() { note("waiting for another skillmoor to finish with this project") },
			Confirm: confirmer(c, bars), Pick: pickerFor(c, bars), Terminal: terminal(bars),
		})
		bars.pause()()
		if err != nil && c.Err() != nil {
			err = fault.New(fault.IOFailed, "interrupted").WithHint("run the command again to finish it")
		}
		command := strings.TrimPrefix(c.Command.HelpName, c.App.Name+" ")
		if status := emit(formatOf(c.Bool), envelope.New(command, data, warnings, err), show); status != 0 {
			return exitStatus(status)
		}
		return nil
	}
}

// version is set by the linker in a release.
var version string

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasPrefix(info.Main.Version, "v0.0.0-") {
		return info.Main.Version[1:]
	}
	return cmp.Or(version, "0.1.0-dev")
}

type versionData struct {
	Version string `json:"version"`
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Category: jobHelp, Usage: "Print the version", Description: "Example: skillmoor version --json",
		Flags: flags(), Before: arguments(0, 0),
		Action: action(func(*cli.Context, *project.Project) (*versionData, error) {
			return &versionData{ownVersion()}, nil
		}, func(p *page, v *versionData) { p.line("skillmoor " + v.Version) }),
	}
}
