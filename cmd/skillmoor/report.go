package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
)

var marks = map[project.Action]span{
	project.Added: {"+", green}, project.Restored: {"+", green}, project.Updated: {"~", yellow}, project.Repaired: {"~", yellow},
	project.Removed: {"-", red}, project.Cleared: {"-", red}, project.Unchanged: {"=", dim}, project.Relinked: {"~", yellow},
}

func showChanges(p *page, r *project.Report) {
	var rows [][]span
	for _, s := range r.Skills {
		pin := s.Pin
		if s.Was != "" && s.Was != pin {
			pin = s.Was + " -> " + pin
		}
		if s.Revision == "" && s.Was == "" {
			pin = ""
		}
		rows = append(rows, []span{marks[s.Action], {s.Name, bold}, {cmp.Or(s.Ref.String(), s.Path), plain}, {pin, dim}})
	}
	if !p.failed {
		p.table(rows)
	}
}

func showReport(p *page, r *project.Report) {
	if p.failed {
		return
	}
	showChanges(p, r)
	for _, b := range r.Backups {
		if r.DryRun {
			p.line("Would move " + b.Folder + " to a backup.")
		} else {
			p.line("Moved " + b.Folder + " to " + b.Backup)
		}
	}
	counts := map[project.Action]int{}
	var folders []string
	for _, s := range r.Skills {
		counts[s.Action]++
		for _, folder := range s.Folders {
			folders = append(folders, strings.TrimSuffix(folder[:len(folder)-len(s.Name)], "/"))
		}
	}
	var parts []string
	for _, a := range []project.Action{project.Added, project.Updated, project.Removed, project.Restored, project.Repaired, project.Cleared, project.Relinked} {
		if counts[a] > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", a, text.Count(counts[a], "skill")))
		}
	}
	if len(parts) == 0 {
		p.line("Nothing to do: " + text.Count(r.Locked, "skill") + " locked.")
		return
	}
	summary := strings.Join(parts, ", ")
	if slices.Sort(folders); len(folders) > 0 {
		summary += " (" + strings.Join(slices.Compact(folders), ", ") + ")"
	}
	if r.DryRun {
		summary = "would have " + summary
	}
	p.line(strings.ToUpper(summary[:1]) + summary[1:] + ".")
}
