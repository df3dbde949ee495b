package main

import (
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
)

func cacheCommand() *cli.Command {
	only := func() cli.Flag { return &cli.StringFlag{Name: "provider", Usage: "only the provider `NAME`"} }
	return &cli.Command{
		Name: "cache", Category: jobFind, Usage: "List, refresh, verify, prune or locate the cache", HideHelpCommand: true,
		Subcommands: []*cli.Command{{
			Name: "list", Aliases: []string{"ls"}, Usage: "List what is cached from each provider",
			Description: "Example: skillmoor cache list",
			Flags:       flags(only(), globalFlag()), Before: arguments(0, 0),
			Action: action(func(c *cli.Context, p *project.Project) (*project.CacheEntries, error) {
				return p.CacheList(c.Context, c.String("provider"))
			}, showCacheEntries),
		}, {
			Name: "refresh", Usage: "Fetch the providers' current branches, tags and catalogs",
			Description: "No pin changes.\n\nExample: skillmoor cache refresh --provider core",
			Flags:       flags(only(), globalFlag()), Before: arguments(0, 0),
			Action: action(func(c *cli.Context, p *project.Project) (*project.CacheEntries, error) {
				return p.CacheRefresh(c.Context, c.String("provider"))
			}, showCacheEntries),
		}, {
			Name: "verify", Usage: "Hash everything in the cache, and drop what is damaged",
			Description: "Example: skillmoor cache verify",
			Flags:       flags(), Before: arguments(0, 0),
			Action: action(func(*cli.Context, *project.Project) (*project.CacheChecked, error) { return project.VerifyCache() },
				func(p *page, r *project.CacheChecked) { p.line("Checked " + text.Count(r.Objects, "object") + ".") }),
		}, {
			Name: "prune", Usage: "Drop whatever no known project pins",
			Description: "Example: skillmoor cache prune",
			Flags:       flags(), Before: arguments(0, 0),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Pruned, error) { return p.PruneCache(c.Context) },
				func(p *page, r *project.Pruned) {
					p.line("Freed " + byteSize(r.FreedBytes) + ", and kept " + byteSize(r.KeptBytes) + " for " + text.Count(len(r.Projects), "project") + ".")
				}),
		}, {
			Name: "dir", Usage: "Print the cache's folder",
			Description: "Example: du -sh \"$(skillmoor cache dir)\"",
			Flags:       flags(), Before: arguments(0, 0),
			Action: action(func(*cli.Context, *project.Project) (*project.CacheDir, error) { return project.LocateCache() },
				func(p *page, r *project.CacheDir) { p.line(r.Dir) }),
		}},
	}
}

func showCacheEntries(p *page, list *project.CacheEntries) {
	if len(list.Entries) == 0 {
		if !p.failed {
			p.line("Nothing is cached.")
		}
		return
	}
	rows := [][]span{{{"PROVIDER", dim}, {"REVISION", dim}, {"SKILLS", dim}, {"SIZE", dim}, {"REFRESHED", dim}, {"SOURCE", dim}}}
	for _, e := range list.Entries {
		rows = append(rows, []span{
			{e.Provider, bold}, {text: short(e.Revision)}, {text: strconv.Itoa(e.SkillCount)}, {text: byteSize(e.Bytes)},
			{text: e.RefreshedAt.Local().Format(time.DateTime)}, {text: e.Source},
		})
	}
	p.table(rows)
}
