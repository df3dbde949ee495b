package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

func agentFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "agent", Aliases: []string{"a"}, Usage: usage}
}

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Category: jobPin, Usage: "Create skills.toml and skills.lock here",
		Description: "The agents are " + strings.Join(agent.IDs(), ", ") + ".\n\nExample: skillmoor init --agent claude-code --agent cursor",
		Flags:       flags(agentFlag("install for the agent `ID`"), globalFlag(), dryRunFlag()), Before: arguments(0, 0),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Initialized, error) {
			return p.Init(c.Context, c.StringSlice("agent"), c.Bool("dry-run"))
		}, func(p *page, r *project.Initialized) {
			switch agents := strings.Join(r.Agents, ", "); {
			case p.failed:
			case r.DryRun:
				p.line("Would install for " + agents + ".")
			case r.Created:
				p.line("Created " + lock.ManifestFile + " for " + agents + ".")
			case r.Changed:
				p.line("The agents are now " + agents + "; skillmoor install brings their folders in line.")
			default:
				p.line(lock.ManifestFile + " is already here, for " + agents + ".")
			}
		}),
	}
}

func addFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "skill", Aliases: []string{"s"}, Usage: "add the source's skill with this `NAME` or path"},
		&cli.StringSliceFlag{Name: "plugin", Usage: "add the skills of the marketplace's plugin with this `NAME`"},
		&cli.BoolFlag{Name: "all", Usage: "add every skill of the source"},
		&cli.BoolFlag{Name: "list", Aliases: []string{"l"}, Usage: "only list the source's skills"},
		&cli.StringFlag{Name: "as", Usage: "install the skill under this `NAME`"},
		&cli.StringFlag{Name: "provider", Usage: "the `NAME` of the source's provider"},
		&cli.StringFlag{Name: "branch", Usage: "follow the branch `NAME`"},
		&cli.StringFlag{Name: "rev", Usage: "stay at this commit `ID` or tag"},
		agentFlag("install for the agent `ID`, in place of the project's agents; a skill that is already added gains it"),
	}
}

func addCommand() *cli.Command {
	return &cli.Command{
		Name: "add", Category: jobPin, Usage: "Pin skills and install them", ArgsUsage: "SOURCE|REF...",
		Description: "A SOURCE is owner/repo, a git URL, a URL from the browser, or a folder.\nA REF is provider:skill, or provider:skill@range.\n\n" +
			"Example: skillmoor add anthropics/skills --skill pdf",
		Flags: changeFlags(append(addFlags(), modeFlag())...), Before: arguments(1, -1),
		Action: add,
	}
}

func add(c *cli.Context) error {
	options := project.AddOptions{
		ChangeOptions: changeOptions(c), Targets: c.Args().Slice(), Skills: c.StringSlice("skill"), Plugins: c.StringSlice("plugin"), All: c.Bool("all"),
		As: c.String("as"), Provider: c.String("provider"), Branch: c.String("branch"), Rev: c.String("rev"), Agents: c.StringSlice("agent"),
	}
	if c.Bool("list") {
		return action(func(c *cli.Context, p *project.Project) (*project.Offered, error) {
			return p.Browse(c.Context, options)
		}, showOffered)(c)
	}
	return action(func(c *cli.Context, p *project.Project) (*project.Report, error) { return p.Add(c.Context, options) }, showReport)(c)
}

func showOffered(p *page, offered *project.Offered) {
	var rows [][]span
	named := map[string]int{}
	for _, s := range offered.Skills {
		named[s.Name]++
	}
	for _, s := range offered.Skills {
		name, version := s.Name, ""
		if named[name] > 1 {
			name = lock.PathRef("", s.Path).Skill
		}
		if s.Version != nil {
			version = *s.Version
		}
		rows = append(rows, []span{{name, bold}, {version, dim}, {oneLine(s.Description), plain}})
	}
	p.table(rows)
	for _, s := range offered.Skipped {
		p.spans(span{"skipped " + s.Path + ": " + s.Reason, dim})
	}
	count := text.Count(len(offered.Skills), "skill")
	if len(offered.Plugins) > 0 {
		showPlugins(p, offered.Plugins)
		count += " and " + text.Count(len(offered.Plugins), "plugin")
	}
	p.line(count + " in " + offered.Source + ".")
}

func showPlugins(p *page, plugins []project.OfferedPlugin) {
	var rows [][]span
	for _, plugin := range plugins {
		holds := text.Count(len(plugin.Skills), "skill")
		if plugin.Source != "" {
			holds = "remote"
		}
		rows = append(rows, []span{{plugin.Name, bold}, {holds, dim}, {text: cmp.Or(plugin.Problem, oneLine(plugin.Description))}})
	}
	p.line("")
	p.spans(span{"Plugins, for --plugin NAME:", cyan})
	p.table(rows)
}

func removeCommand() *cli.Command {
	return &cli.Command{
		Name: "remove", Aliases: []string{"rm", "uninstall"}, Category: jobPin, Usage: "Remove skills from the project", ArgsUsage: "NAME...",
		Description: "Example: skillmoor remove pdf",
		Flags:       changeFlags(), Before: arguments(1, -1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
			return p.Remove(c.Context, c.Args().Slice(), changeOptions(c))
		}, showReport),
	}
}

func installCommand() *cli.Command {
	frozen := &cli.BoolFlag{Name: "frozen", Usage: "never write the lock, and fail if it is stale (the default when CI is set; --no-frozen)"}
	return &cli.Command{
		Name: "install", Category: jobPin, Usage: "Make the agent folders match the lock", ArgsUsage: "[SOURCE|REF...]",
		Description: "It first locks whatever skills.toml added or changed. With arguments, it is add.\n\nExample: skillmoor install --frozen",
		Flags:       changeFlags(append([]cli.Flag{frozen, modeFlag()}, addFlags()...)...),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 && c.Bool("frozen") {
				return fault.New(fault.Usage, "adding a skill writes the lock, which --frozen forbids").WithHint("leave out one or the other")
			} else if c.NArg() > 0 {
				return add(c)
			}
			for _, flag := range addFlags() {
				if name := flag.Names()[0]; c.IsSet(name) {
					return fault.New(fault.Usage, "--%s is for adding a skill", name).WithHint("give a source or a ref too")
				}
			}
			return action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
				return p.Install(c.Context, boolOrCI(c, "frozen"), changeOptions(c))
			}, showReport)(c)
		},
	}
}

func lockCommand() *cli.Command {
	return &cli.Command{
		Name: "lock", Category: jobPin, Usage: "Write the lock without installing, or repair it after a merge",
		Description: "Example: skillmoor lock --check",
		Flags:       flags(&cli.BoolFlag{Name: "check", Usage: "only compare the lock with skills.toml"}, modeFlag(), acceptFlag(), globalFlag(), dryRunFlag()),
		Before:      arguments(0, 0),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
			if c.Bool("check") {
				return p.CheckLock(c.Context)
			}
			return p.Lock(c.Context, changeOptions(c))
		}, func(p *page, r *project.Report) {
			switch showChanges(p, r); {
			case p.failed:
			case r.LockChanged && r.DryRun:
				p.line("Would lock " + text.Count(r.Locked, "skill") + ".")
			case r.LockChanged:
				p.line("Locked " + text.Count(r.Locked, "skill") + ".")
			default:
				p.line(lock.LockFile + " matches " + lock.ManifestFile + " (" + text.Count(r.Locked, "skill") + ").")
			}
		}),
	}
}
