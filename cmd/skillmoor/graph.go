package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/lock"
)

func treeCommand() *cli.Command {
	return &cli.Command{
		Name: "tree", Category: jobChange, Usage: "Show the locked skills and their dependencies", ArgsUsage: "[NAME...]",
		Description: "Example: skillmoor tree --format mermaid",
		Flags:       flags(formatFlag("mermaid"), globalFlag()),
		Action: formatted(func(c *cli.Context, p *project.Project) (*project.Graph, error) {
			return p.Tree(c.Context, c.Args().Slice())
		},
			showTree, "mermaid", showMermaid),
	}
}

func showTree(p *page, g *project.Graph) {
	nodes := map[string]project.GraphNode{}
	for _, node := range g.Skills {
		nodes[node.Name] = node
	}
	expanded := map[string]bool{}
	var show func(name string, asked lock.Requirement, lead, below string)
	show = func(name string, asked lock.Requirement, lead, below string) {
		node, note := nodes[name], ""
		if asked != "" && asked != lock.Any {
			note = " (" + string(asked) + ")"
		}
		needs := slices.Sorted(maps.Keys(node.Dependencies))
		if expanded[name] && len(needs) > 0 {
			needs, note = nil, note+" (see above)"
		}
		expanded[name] = true
		p.spans(span{lead, dim}, span{name, bold}, span{text: " " + node.Pin}, span{note, dim})
		for i, needed := range needs {
			if i == len(needs)-1 {
				show(needed, node.Dependencies[needed], below+"└── ", below+"    ")
			} else {
				show(needed, node.Dependencies[needed], below+"├── ", below+"│   ")
			}
		}
	}
	for _, root := range g.Roots {
		show(root, nodes[root].Requirement, "", "")
	}
}

func showMermaid(p *page, g *project.Graph) {
	ids := map[string]int{}
	p.line("graph TD")
	for i, node := range g.Skills {
		ids[node.Name] = i
		p.line(fmt.Sprintf(`  n%d["%s"]`, i, mermaidText(node.Name+" "+cmp.Or(node.Version, node.Pin))))
	}
	for i, node := range g.Skills {
		for _, needed := range slices.Sorted(maps.Keys(node.Dependencies)) {
			p.line(fmt.Sprintf(`  n%d -->|"%s"| n%d`, i, mermaidText(string(node.Dependencies[needed])), ids[needed]))
		}
	}
}

// mermaidText writes whatever could be syntax or markup as an entity.
func mermaidText(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .-/^~=,+", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

func whyCommand() *cli.Command {
	return &cli.Command{
		Name: "why", Category: jobChange, Usage: "Show what brings a skill into the project", ArgsUsage: "NAME",
		Description: "Example: skillmoor why charts",
		Flags:       flags(globalFlag()), Before: arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Reasons, error) {
			return p.Why(c.Context, c.Args().First())
		}, showReasons),
	}
}

func showReasons(p *page, r *project.Reasons) {
	p.spans(span{r.Name, bold}, span{text: " " + r.Pin})
	for _, chain := range r.Chains {
		steps := make([]string, len(chain))
		for i, step := range chain {
			if steps[i] = step.Name; step.Requirement != lock.Any {
				steps[i] += " " + string(step.Requirement)
			}
		}
		p.line("  " + lock.ManifestFile + " asks for " + strings.Join(steps, ", which needs "))
	}
}
