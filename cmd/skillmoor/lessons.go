package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
)

func contextCommand() *cli.Command {
	return &cli.Command{
		Name: "context", Category: jobServe, Usage: "Print a profession's lessons, from the community's to the customer's", ArgsUsage: "PROFESSION",
		Description: "Example: skillmoor context bookkeeper",
		Flags:       flags(globalFlag()), Before: arguments(1, 1),
		Action: question(func(c *cli.Context, r *library.Reader) (*library.Context, error) {
			return r.Context(c.Context, c.Args().First())
		}, showContext),
	}
}

func showContext(p *page, c *library.Context) {
	for _, b := range c.Blocks {
		p.spans(span{fmt.Sprintf("Layer %d, %s: ", b.Layer, b.Layer.Name()), cyan}, span{b.Title, bold})
		p.fields(field{"from", strings.TrimSuffix(b.ID+" at "+short(b.Provenance.Revision), " at ")}, field{"competence", b.Competence},
			field{"customer", b.Customer}, field{"project", b.Project}, field{"refines", strings.Join(b.Refines, ", ")})
		for line := range strings.SplitSeq("\n"+b.Text+"\n", "\n") { // indented, it cannot pass for another block
			p.line(strings.TrimRight("  "+strings.ReplaceAll(line, "\t", "    "), " "))
		}
	}
	if len(c.Blocks) == 0 {
		p.line("There is no lesson for " + c.Profession + " yet.")
	}
}

func lessonCommand() *cli.Command {
	return &cli.Command{
		Name: "lesson", Category: jobServe, Usage: "Propose a lesson for review, or find those that belong one layer up", HideHelpCommand: true,
		Subcommands: []*cli.Command{{
			Name: "propose", Usage: "Push a lesson to a new branch of a provider, and open a pull request", ArgsUsage: "FILE --provider NAME --profession NAME",
			Description: "FILE may be - for standard input.\n\nExample: skillmoor lesson propose vat.md --provider org --profession bookkeeper",
			Flags: flags(&cli.StringFlag{Name: "provider", Usage: "to the provider `NAME`"}, &cli.StringFlag{Name: "profession", Usage: "to its package for the profession `NAME`"},
				&cli.StringFlag{Name: "package", Usage: "of several, to the one at `PATH`"}, globalFlag(), dryRunFlag()),
			Before: arguments(1, 1),
			Action: action(propose, showProposed),
		}, {
			Name: "suggest", Usage: "Find similar lessons of different projects or organisations", ArgsUsage: "[PROFESSION]",
			Description: "Example: skillmoor lesson suggest bookkeeper",
			Flags:       flags(limitFlag("limit", library.DefaultPairs, "show at most `N` pairs"), globalFlag()), Before: arguments(0, 1),
			Action: question(func(c *cli.Context, r *library.Reader) (*library.Promotions, error) {
				return r.Promotions(c.Context, c.Args().First(), c.Int("limit"))
			}, showPromotions),
		}},
	}
}

func propose(c *cli.Context, p *project.Project) (_ *project.Proposed, err error) {
	proposal := project.Proposal{Provider: c.String("provider"), Profession: c.String("profession"), Package: c.String("package"), DryRun: c.Bool("dry-run")}
	in := os.Stdin
	if file := c.Args().First(); file != "-" {
		if in, err = os.Open(file); err != nil {
			return nil, fault.New(fault.Usage, "%v", err).WithHint("give the lesson's file, or - for standard input")
		}
		defer func() { _ = in.Close() }()
		proposal.File = file
	}
	if proposal.Lesson, err = io.ReadAll(io.LimitReader(in, skill.MaxManifest+1)); err != nil {
		return nil, err
	}
	return p.Propose(c.Context, proposal)
}

func showProposed(p *page, r *project.Proposed) {
	switch r.Status {
	case project.Duplicate:
		p.line(fmt.Sprintf("Nothing was proposed: %s already has %s, %q (similarity %.2f).", r.Provider, r.DuplicateOf.Path, r.DuplicateOf.Title, r.DuplicateOf.Similarity))
	case project.Planned:
		p.line("Would propose " + r.Path + " to " + r.Provider + ", on the branch " + r.Branch + ".")
	case project.Pushed:
		p.line(r.Path + " is on the branch " + r.Branch + " of " + r.Provider + ".")
	case project.Opened:
		p.line("Proposed " + r.Path + ": " + r.PullRequest.URL)
	case project.AlreadyProposed:
		p.line("It was proposed before, and that request is " + r.PullRequest.State + ": " + r.PullRequest.URL)
	case project.NotProposed:
	}
	if p.hint(r.Next); r.SavedTo != "" {
		p.line("The lesson is saved in " + r.SavedTo)
	}
}

func showPromotions(p *page, all *library.Promotions) {
	for _, pair := range all.Pairs {
		p.spans(span{fmt.Sprintf("Layer %d to %d", pair.FromLayer, pair.ToLayer), cyan}, span{text: fmt.Sprintf("  %s  %s  similarity %.2f", pair.Profession, pair.Competence, pair.Similarity)})
		for _, e := range pair.Evidence {
			p.spans(span{"  " + e.Title, bold}, span{text: "  " + e.ID + " (" + e.Owner + ")"})
		}
		p.spans(span{fmt.Sprintf("  promoted_from: [%s, %s]", pair.PromotedFrom[0], pair.PromotedFrom[1]), dim})
	}
	if all.Count == 0 {
		p.line("Nothing to promote among " + text.Count(all.Lessons, "lesson") + ".")
	} else if all.Count > len(all.Pairs) {
		p.spans(span{fmt.Sprintf("These are the closest %d of %d; --limit shows more.", len(all.Pairs), all.Count), dim})
	}
}
