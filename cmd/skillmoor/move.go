package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Category: jobMove, Usage: "Take over the skills that another installer put here", ArgsUsage: "[DIR]",
		Description: "It reads skills-lock.json, apm.yml, agents.toml and what gh skill installed, and leaves those files as they are.\n" +
			"With --from copilot, DIR is a checkout of Awesome Copilot.\n\nExample: skillmoor import --dry-run",
		Flags: changeFlags(
			&cli.StringFlag{Name: "from", Usage: "only from `TOOL`: skills, apm, dotagents, gh or copilot"},
			&cli.StringSliceFlag{Name: "skill", Aliases: []string{"s"}, Usage: "only the skill with this `NAME`"},
			&cli.StringSliceFlag{Name: "except", Usage: "leave out the skill with this `NAME`"}),
		Before: arguments(0, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Imported, error) {
			return p.Import(c.Context, project.ImportOptions{
				ChangeOptions: changeOptions(c), From: importer.Tool(c.String("from")), Dir: c.Args().First(), Only: c.StringSlice("skill"), Except: c.StringSlice("except"),
			})
		}, showImported),
	}
}

func showImported(p *page, r *project.Imported) {
	if p.failed {
		return
	}
	showReport(p, &r.Report)
	var inactive, unrecorded []string
	for _, s := range r.Imported {
		if !s.Active {
			inactive = append(inactive, s.Name)
		}
		if s.MatchedBy == project.ByNothing {
			unrecorded = append(unrecorded, s.Name)
		}
	}
	some := func(names []string) string { return strings.Join(text.Some(names, 10), ", ") }
	if len(unrecorded) > 0 {
		p.line("Neither locked nor installed before, so pinned as they are now: " + some(unrecorded) + ".")
	}
	if len(inactive) > 0 {
		p.line("Inactive until skillmoor activate NAME, since they have something to run: " + some(inactive) + ".")
	}
	for _, s := range r.Skipped {
		p.spans(span{"skipped " + s.Name + ": ", yellow}, span{text: s.Reason})
	}
	if len(r.Files) > 0 && len(r.Imported) > 0 {
		p.spans(span{"Left in place, with the only record of anything that was not imported: " + strings.Join(r.Files, ", ") + ".", dim})
	}
}

func bundleCommand() *cli.Command {
	file := func() cli.Flag { return &cli.StringFlag{Name: "bundle", Usage: "read the bundle in `FILE`"} }
	return &cli.Command{
		Name: "bundle", Category: jobMove, Usage: "Carry locked skills to a machine with no network", HideHelpCommand: true,
		Subcommands: []*cli.Command{{
			Name: "export", Usage: "Write locked skills, with their dependencies, to an archive",
			Description: "Example: skillmoor bundle export --output skills.tar.gz",
			Flags: flags(
				&cli.StringSliceFlag{Name: "name", Usage: "only the skill with this `NAME`, and what it needs"},
				&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`"}, globalFlag(), dryRunFlag()),
			Before: needing("output"),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Bundled, error) {
				return p.ExportBundle(c.Context, c.StringSlice("name"), c.String("output"), c.Bool("dry-run"))
			}, func(p *page, b *project.Bundled) {
				p.done(b.DryRun, "Wrote", "Would write", text.Count(len(b.Skills), "skill")+" to "+b.File+" ("+string(b.Digest)+").")
			}),
		}, {
			Name: "list", Aliases: []string{"ls"}, Usage: "Show what a bundle holds",
			Description: "Example: skillmoor bundle list --bundle skills.tar.gz",
			Flags:       flags(file()), Before: needing("bundle"),
			Action: action(func(c *cli.Context, _ *project.Project) (*project.Bundled, error) {
				return project.ListBundle(c.Context, c.String("bundle"))
			}, showBundled),
		}, {
			Name: "install", Usage: "Check a bundle and install it, with no network",
			Description: "The project must have the same pins, or no skills yet.\n\nExample: skillmoor bundle install --bundle skills.tar.gz",
			Flags:       changeFlags(file()), Before: needing("bundle"),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
				return p.InstallBundle(c.Context, c.String("bundle"), changeOptions(c))
			}, showReport),
		}},
	}
}

// needing checks a command that takes a file by a flag, and no argument.
func needing(flag string) cli.BeforeFunc {
	return func(c *cli.Context) error {
		if c.String(flag) == "" || c.NArg() > 0 {
			return fault.New(fault.Usage, "the file goes after --%s", flag).WithHint("%s --%s FILE", c.Command.HelpName, flag)
		}
		return nil
	}
}

func showBundled(p *page, b *project.Bundled) {
	rows := [][]span{{{"NAME", dim}, {"REF", dim}, {"VERSION", dim}, {"REVISION", dim}, {"SOURCE", dim}}}
	for _, s := range b.Skills {
		rows = append(rows, []span{{s.Name, bold}, {text: cmp.Or(s.Ref.String(), s.Path)}, {text: cmp.Or(s.Version, "-")}, {text: cmp.Or(short(s.Revision), "-")}, {text: s.Source}})
	}
	p.table(rows)
	p.line(text.Count(len(b.Skills), "skill") + " in " + b.File + " (" + string(b.Digest) + ").")
}
