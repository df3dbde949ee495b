package main

import (
	"fmt"
	"html"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
)

func diffCommand() *cli.Command {
	base := &cli.StringFlag{Name: "base", Usage: "compare the lock with the one at `GITREF`"}
	return &cli.Command{
		Name: "diff", Category: jobChange, Usage: "Show what changed between two versions, or two locks", ArgsUsage: "[A [B]]",
		Description: "A and B are locked skills, folders, or refs with a version, tag, branch or commit.\nWith only A, B is what update would choose.\n\n" +
			"Example: skillmoor diff core:report@1.0.0 core:report@1.1.0\nExample: skillmoor diff --base origin/main --format markdown",
		Flags: flags(base, formatFlag("markdown"), globalFlag()), Before: arguments(0, 2),
		Action: formatted(func(c *cli.Context, p *project.Project) (*project.Differences, error) {
			switch {
			case c.IsSet("base") == (c.NArg() > 0):
				return nil, fault.New(fault.Usage, "diff takes either versions or --base").WithHint("skillmoor diff A B, or skillmoor diff --base GITREF")
			case c.IsSet("base"):
				return p.DiffBase(c.Context, c.String("base"))
			}
			return p.Diff(c.Context, c.Args().Get(0), c.Args().Get(1))
		}, showDiff, "markdown", showMarkdown),
	}
}

// transition says what became of a skill, with each label passed through quote.
func transition(d project.Difference, quote func(string) string) string {
	switch {
	case d.From == nil:
		return "added at " + quote(d.To.Label)
	case d.To == nil:
		return "removed, from " + quote(d.From.Label)
	case d.Bump == compare.None:
		return quote(d.From.Label) + " -> " + quote(d.To.Label) + ", with the same content"
	}
	return quote(d.From.Label) + " -> " + quote(d.To.Label) + ", a " + d.Bump.String() + " change"
}

// patchLines returns a file's patch. Tabs are the one control character that code is full of.
func patchLines(f compare.File) []string {
	if f.Patch == "" && f.Change == "mode-changed" {
		return nil
	} else if f.Patch == "" {
		return []string{"(empty, binary or too large to show)"}
	}
	_, hunks, _ := strings.Cut(f.Patch, "\n@@")
	return strings.Split(strings.ReplaceAll("@@"+strings.TrimSuffix(hunks, "\n"), "\t", "    "), "\n")
}

func showDiff(p *page, all *project.Differences) {
	if len(all.Skills) == 0 {
		p.line("No pin has changed.")
	}
	for i, d := range all.Skills {
		if i > 0 {
			p.line("")
		}
		p.spans(span{d.Name, bold}, span{text: ": " + transition(d, func(s string) string { return s })})
		if d.Origin != "" {
			p.line("  from " + d.Origin)
		}
		if d.To == nil {
			continue
		}
		for _, reason := range d.Reasons {
			p.line("  " + reason)
		}
		for _, aspect := range d.Aspects() {
			p.line("  " + aspect.Name + ":")
			for _, item := range aspect.Removed {
				p.spans(span{"    - " + item, red})
			}
			for _, item := range aspect.Added {
				p.spans(span{"    + " + item, green})
			}
		}
		for _, f := range d.Files {
			p.spans(span{f.Change + ": " + f.Path, bold})
			for _, line := range patchLines(f) {
				p.spans(span{line, map[byte]style{'+': green, '-': red, '@': cyan}[(line + " ")[0]]})
			}
		}
	}
}

// showMarkdown writes a comment for a pull request. Whatever comes from a skill is inside
// code, where it can be no link, mention, image or HTML.
func showMarkdown(p *page, all *project.Differences) {
	p.line("## Skill changes")
	p.line("")
	if len(all.Skills) == 0 {
		p.line("No pin has changed.")
	}
	// GitHub takes 65,536 characters. The summaries all come first, so only patches are ever cut.
	const room = 60_000
	for _, d := range all.Skills {
		summarize(p, d)
	}
	for _, d := range all.Skills {
		var lines []string
		for _, f := range d.Files {
			lines = append(append(lines, "=== "+f.Change+": "+f.Path), patchLines(f)...)
		}
		if d.To == nil || len(lines) == 0 {
			continue
		}
		if p.Len() > room {
			p.line("")
			p.line("The remaining patches do not fit in a comment; `skillmoor diff` shows them.")
			return
		}
		p.line("")
		p.line(fmt.Sprintf("<details><summary>%s: %s</summary>", html.EscapeString(d.Name), text.Count(len(d.Files), "file")))
		p.line("")
		fence := fenceFor(strings.Join(lines, "\n"), 3)
		p.line(fence + "diff")
		for i, line := range lines {
			if p.Len()+len(text.Escape(line)) > room {
				p.line(fmt.Sprintf("=== %d more lines do not fit in a comment; skillmoor diff shows them", len(lines)-i))
				break
			}
			p.line(line)
		}
		p.line(fence)
		p.line("")
		p.line("</details>")
	}
}

func summarize(p *page, d project.Difference) {
	list := func(items []string) string {
		quoted := make([]string, len(items))
		for i, item := range items {
			quoted[i] = code(item)
		}
		return strings.Join(quoted, ", ")
	}
	p.line("- " + code(d.Name) + ": " + transition(d, code))
	if d.Origin != "" {
		p.line("  - from " + code(d.Origin))
	}
	if d.To == nil {
		return
	}
	if len(d.Widened) > 0 && d.From != nil {
		p.line("  - **Wider permissions:** " + list(d.Widened))
	}
	for _, aspect := range d.Aspects() {
		if len(aspect.Added) > 0 {
			p.line("  - " + aspect.Name + " added: " + list(aspect.Added))
		}
		if len(aspect.Removed) > 0 {
			p.line("  - " + aspect.Name + " removed: " + list(aspect.Removed))
		}
	}
}

// code writes s as a code span.
func code(s string) string {
	fence := fenceFor(s, 1)
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

// fenceFor returns a run of backticks that is longer than any in s.
func fenceFor(s string, shortest int) string {
	run := 0
	for _, r := range s {
		if run++; r != '`' {
			run = 0
		}
		shortest = max(shortest, run+1)
	}
	return strings.Repeat("`", shortest)
}
