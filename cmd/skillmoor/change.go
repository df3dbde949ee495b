package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
)

func outdatedCommand() *cli.Command {
	return &cli.Command{
		Name: "outdated", Category: jobChange, Usage: "Compare each pin's content with its provider's", ArgsUsage: "[NAME...]",
		Description: "It exits 0 unless some answer is unknown.\n\nExample: skillmoor outdated --json",
		Flags:       flags(globalFlag()),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Freshnesses, error) {
			return p.Outdated(c.Context, c.Args().Slice())
		}, showFreshness),
	}
}

func showFreshness(p *page, f *project.Freshnesses) {
	label := func(r *project.Release) span { return span{text: cmp.Or(r, &project.Release{Label: "-"}).Label} }
	rows := [][]span{{{"NAME", dim}, {"STATUS", dim}, {"LOCKED", dim}, {"WANTED", dim}, {"LATEST", dim}}}
	counts, takeable := map[project.Freshness]int{}, false
	for _, s := range f.Skills {
		if counts[s.Status]++; s.Status != project.Current || s.Latest != nil || s.Note != "" {
			rows = append(rows, []span{{s.Name, bold}, {string(s.Status), yellow}, label(s.Locked), label(s.Wanted), label(s.Latest), {s.Note, dim}})
		}
		takeable = takeable || s.Wanted != nil
	}
	if p.width = 0; len(rows) > 1 { // every note is shown whole
		p.table(rows)
	}
	var parts []string
	for _, status := range []project.Freshness{project.Current, project.Behind, project.Moved, project.Dropped, project.NotAnswered} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	p.line(text.Count(len(f.Skills), "pinned skill") + strings.TrimSuffix(": "+strings.Join(parts, ", "), ": ") + ".")
	if takeable {
		p.line("skillmoor diff NAME shows a change, and skillmoor update takes it.")
	}
}

func updateCommand() *cli.Command {
	latest := &cli.BoolFlag{Name: "latest", Usage: "also move each range to the newest release"}
	return &cli.Command{
		Name: "update", Aliases: []string{"upgrade"}, Category: jobChange, Usage: "Move pins to the best versions that their requests allow", ArgsUsage: "[NAME...]",
		Description: "Example: skillmoor update pdf --dry-run",
		Flags:       changeFlags(latest, modeFlag()),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
			return p.Update(c.Context, c.Args().Slice(), c.Bool("latest"), changeOptions(c))
		}, showReport),
	}
}

func activeCommand(name, usage string, active bool) *cli.Command {
	return &cli.Command{
		Name: name, Category: jobChange, Usage: usage, ArgsUsage: "NAME...", Description: "Example: skillmoor " + name + " xlsx",
		Flags: changeFlags(), Before: arguments(1, -1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Report, error) {
			return p.SetActive(c.Context, c.Args().Slice(), active, changeOptions(c))
		}, showReport),
	}
}

func resolveCommand() *cli.Command {
	return &cli.Command{
		Name: "resolve", Category: jobChange, Usage: "Show which version of a skill wins, and why each other lost", ArgsUsage: "REF",
		Description: "Example: skillmoor resolve core:report@^1",
		Flags:       flags(modeFlag(), globalFlag()), Before: arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Resolved, error) {
			return p.Resolve(c.Context, c.Args().First())
		}, showResolved),
	}
}

func showResolved(p *page, r *project.Resolved) {
	if r.Winner != nil {
		p.spans(span{r.Ref.String(), bold}, span{text: " resolves to " + r.Winner.Label})
	}
	var rows [][]span
	for _, c := range r.Candidates {
		mark, notes := span{" ", plain}, c.Reasons
		if c.Chosen {
			mark, notes = span{"*", green}, []string{"chosen"}
		}
		if c.Status == "deprecated" || c.Chosen && c.Withdrawn() {
			notes = append(notes, c.String())
		}
		if c.Locked {
			notes = append(notes, "locked now")
		}
		rows = append(rows, []span{mark, {text: c.Label}, {short(c.Revision), dim}, {text: strings.Join(notes, "; ")}})
	}
	p.width = 0 // every reason is shown whole
	p.table(rows)
}
