package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/author"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
)

func newCommand() *cli.Command {
	return &cli.Command{
		Name: "new", Category: jobAuthor, Usage: "Make a skill in a new folder", ArgsUsage: "[DIR/]NAME",
		Description: "Example: skillmoor new skills/release-notes --description 'Drafts release notes.'",
		Flags: flags(
			&cli.StringFlag{Name: "description", Usage: "the `TEXT` that says what it does, and when to use it"},
			&cli.StringFlag{Name: "kind", Usage: "make a package of this `KIND`, such as bundle"}, dryRunFlag()),
		Before: arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*author.Created, error) {
			return p.NewSkill(c.Args().First(), c.String("description"), c.String("kind"), c.Bool("dry-run"))
		}, func(p *page, r *author.Created) {
			p.done(r.DryRun, "Created", "Would create", strings.Join(r.Files, " and ")+" in "+r.Dir+".")
		}),
	}
}

func validateCommand() *cli.Command {
	return &cli.Command{
		Name: "validate", Category: jobAuthor, Usage: "Check skills against the specification, and for broken links", ArgsUsage: "[DIR]",
		Description: "Example: skillmoor validate skills/release-notes",
		Flags:       flags(), Before: arguments(0, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*author.Validated, error) {
			return p.Validate(c.Context, c.Args().First())
		}, func(p *page, r *author.Validated) {
			p.done(false, "Validated", "", text.Count(len(r.Skills), "skill")+".")
		}),
	}
}

func linkCommand() *cli.Command {
	return &cli.Command{
		Name: "link", Category: jobAuthor, Usage: "Put a working copy in place of a locked skill, on this machine only", ArgsUsage: "DIR",
		Description: "Example: skillmoor link ../skills/release-notes",
		Flags:       flags(&cli.StringFlag{Name: "as", Usage: "the `NAME` of the locked skill, if it is not the working copy's"}, forceFlag(), globalFlag(), dryRunFlag()),
		Before:      arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
			return p.Link(c.Context, c.Args().First(), c.String("as"), changeOptions(c))
		}, showReport),
	}
}

func unlinkCommand() *cli.Command {
	return &cli.Command{
		Name: "unlink", Category: jobAuthor, Usage: "Put the locked skills back in place of their links", ArgsUsage: "[NAME|DIR...]",
		Description: "Example: skillmoor unlink release-notes",
		Flags:       changeFlags(),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
			return p.Unlink(c.Context, c.Args().Slice(), changeOptions(c))
		}, showReport),
	}
}

func publishCommand() *cli.Command {
	return &cli.Command{
		Name: "publish", Category: jobAuthor, Usage: "Check a committed skill, and push the tag that releases it", ArgsUsage: "[DIR]",
		Description: "Example: skillmoor publish skills/release-notes --version auto",
		Flags: flags(
			&cli.StringFlag{Name: "version", Usage: "the `VERSION`, or auto for the smallest step that fits (default: the declared one, else auto)"},
			&cli.StringFlag{Name: "remote", Usage: "push to the git remote `NAME`"}, dryRunFlag()),
		Before: arguments(0, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Published, error) {
			return p.Publish(c.Context, project.PublishOptions{Dir: c.Args().First(), Version: c.String("version"), Remote: c.String("remote"), DryRun: c.Bool("dry-run")})
		}, func(p *page, r *project.Published) {
			if r.Already {
				p.line("Nothing to do: this content is already published as " + r.Tag + ".")
				return
			}
			p.done(r.DryRun, "Published", "Would publish", r.Name+" "+r.Version+" as the tag "+r.Tag+" on "+r.Remote+".")
			if r.Previous != "" && !p.failed {
				p.line("Since " + r.Previous + ": " + cmp.Or(strings.Join(r.Reasons, "; "), "nothing has changed") + " (" + r.Bump.String() + ").")
			}
		}),
	}
}

func markCommand(name, usage string, status registry.Status) *cli.Command {
	return &cli.Command{
		Name: name, Category: jobAuthor, Usage: usage, ArgsUsage: "NAME[@RANGE]",
		Description: "It edits this repository's " + registry.NoticesFile + ", which counts once it is pushed.\n\nExample: skillmoor " + name + " 'report@<1.1' --reason 'Leaks file names.'",
		Flags: flags(
			&cli.StringFlag{Name: "reason", Usage: "the `TEXT` that users see"},
			&cli.StringFlag{Name: "replacement", Usage: "the `NAME` of the skill to use instead"},
			&cli.StringFlag{Name: "digest", Usage: "only the content with this `DIGEST`, for a skill with no tags"},
			&cli.BoolFlag{Name: "undo", Usage: "take the rule out again"}, dryRunFlag()),
		Before: arguments(1, 2),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Marked, error) {
			return p.Mark(c.Context, project.MarkOptions{
				Release: strings.Join(c.Args().Slice(), "@"), Status: status, Digest: c.String("digest"), Reason: c.String("reason"),
				Replacement: c.String("replacement"), Undo: c.Bool("undo"), DryRun: c.Bool("dry-run"),
			})
		}, showMarked),
	}
}

func showMarked(p *page, r *project.Marked) {
	what := r.Skill + " " + cmp.Or(r.Versions, string(r.Digest), "(every release)")
	if len(r.Covers) > 0 && strings.Join(r.Covers, "") != r.Versions {
		what += " (" + strings.Join(text.Some(r.Covers, 10), ", ") + ")"
	}
	state := " as "
	if r.Undone {
		state = " as no longer "
	}
	p.done(r.DryRun, "Marked", "Would mark", what+state+string(r.Status)+" in "+r.File+". It counts once that is committed and pushed.")
}
