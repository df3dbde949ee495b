package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// queryFlags are the flags that search and recommend share.
func queryFlags(scope library.Scope, own ...cli.Flag) []cli.Flag {
	return flags(append(own,
		&cli.StringFlag{Name: "provider", Usage: "only from the provider `NAME`"},
		&cli.StringFlag{Name: "kind", Usage: "only packages of `KIND`, such as skill or agent"},
		&cli.StringFlag{Name: "capability", Usage: "only those that declare `CAPABILITY`"},
		&cli.StringFlag{Name: "runtime", Usage: "only those that work in `RUNTIME`, such as claude-code"},
		&cli.StringFlag{Name: "channel", Usage: "only those with a release on `CHANNEL`, such as beta"},
		&cli.StringFlag{Name: "trust", Usage: "only those trusted at `LEVEL`"},
		&cli.StringFlag{Name: "scope", Value: string(scope), Usage: "look in `SCOPE`: locked, or that and catalog, installed or all"},
		&cli.BoolFlag{Name: "refresh", Usage: "first fetch the providers' current catalogs"},
		globalFlag())...)
}

func queryOf(c *cli.Context) library.Query {
	return library.Query{
		Text: strings.Join(c.Args().Slice(), " "), Scope: library.Scope(c.String("scope")), Refresh: c.Bool("refresh"),
		Provider: c.String("provider"), Kind: skill.Kind(c.String("kind")), Capability: c.String("capability"),
		Runtime: c.String("runtime"), Channel: c.String("channel"), Trust: lock.Trust(c.String("trust")),
	}
}

func limitFlag(name string, value int, usage string) cli.Flag {
	return &cli.IntFlag{Name: name, Value: value, Usage: usage, Action: func(_ *cli.Context, n int) error {
		if n < 1 || n > 1<<20 {
			return fault.New(fault.Usage, "--%s must be from 1 to a million", name).WithHint("leave it out for %d", value)
		}
		return nil
	}}
}

func searchCommand() *cli.Command {
	return &cli.Command{
		Name: "search", Category: jobFind, Usage: "Search the providers' skills", ArgsUsage: "QUERY",
		Description: "A catalog is fetched once, and then searched offline.\n\nExample: skillmoor search fill pdf forms",
		Flags:       queryFlags(library.InCatalogs, limitFlag("limit", library.DefaultLimit, "show at most `N` results")), Before: arguments(1, -1),
		Action: question(func(c *cli.Context, r *library.Reader) (*library.Found, error) {
			return r.Search(c.Context, queryOf(c), c.Int("limit"))
		}, showFound),
	}
}

func showFound(p *page, found *library.Found) {
	for _, result := range found.Results {
		showResult(p, result)
	}
	if found.Count == 0 {
		p.line("No skill matches.")
	} else if found.Matches > found.Count {
		p.spans(span{fmt.Sprintf("These are the best %d of %d; --limit shows more.", found.Count, found.Matches), dim})
	}
	showCatalogs(p, found.Catalogs)
}

func showResult(p *page, r library.Result, more ...string) {
	title := []span{{cmp.Or(r.Ref, r.Name), bold}}
	mark := func(shown bool, what string, s style) {
		if shown {
			title = append(title, span{text: "  "}, span{what, s})
		}
	}
	mark(r.Version != "", r.Version, plain)
	mark(r.Kind != skill.KindSkill, string(r.Kind), plain)
	mark(r.Locked, "locked", green)
	mark(r.Status != "" && r.Status != "active", r.Status, yellow)
	mark(r.Invocation == skill.ManualOnly, string(r.Invocation), yellow)
	p.spans(title...)
	p.clipped(span{text: "  " + oneLine(r.Description)})
	for _, line := range append(more, strings.Join(r.Reasons, "; ")) {
		p.clipped(span{"  " + line, dim})
	}
	var elsewhere []string
	for _, l := range r.Locations {
		switch {
		case l.Ref != r.Ref || l.Ref == "":
			elsewhere = append(elsewhere, cmp.Or(l.Ref, l.Path))
		case l.Origin == search.Catalog && l.Releases[0].Version != "" && l.Releases[0].Version != r.Version:
			elsewhere = append(elsewhere, l.Ref+"@"+l.Releases[0].Version)
		}
	}
	if label := "  also "; len(elsewhere) > 0 {
		if r.Ref == "" {
			label = "  in "
		}
		p.spans(span{label + strings.Join(text.Some(slices.Compact(elsewhere), 5), ", "), dim})
	}
	p.line("")
}

func showCatalogs(p *page, catalogs []library.Catalog) {
	for _, c := range catalogs {
		line := fmt.Sprintf("%s: %s, fetched %s", c.Provider, text.Count(c.SkillCount, "skill"), ago(time.Duration(c.AgeSeconds)*time.Second))
		if c.AgeSeconds > 3600 {
			line += " (--refresh renews it)"
		}
		if c.Unreadable > 0 {
			line += fmt.Sprintf("; %d unreadable, which skillmoor add %s --list names", c.Unreadable, c.Provider)
		}
		p.spans(span{line, dim})
	}
}

func ago(age time.Duration) string {
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return text.Count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return text.Count(int(age.Hours()), "hour") + " ago"
	}
	return text.Count(int(age.Hours()/24), "day") + " ago"
}

func recommendCommand() *cli.Command {
	return &cli.Command{
		Name: "recommend", Category: jobFind, Usage: "Suggest skills for a task", ArgsUsage: "TASK",
		Description: "It looks in the lock, the agent folders and the providers' catalogs.\n\nExample: skillmoor recommend \"review this change and write release notes\"",
		Flags: queryFlags(library.Everywhere,
			limitFlag("primary-limit", library.DefaultPrimaries, "show at most `N` primary skills"),
			limitFlag("candidate-limit", library.DefaultCandidates, "show at most `N` others")),
		Before: arguments(1, -1),
		Action: question(func(c *cli.Context, r *library.Reader) (*library.Recommended, error) {
			return r.Recommend(c.Context, queryOf(c), c.Int("primary-limit"), c.Int("candidate-limit"))
		}, showRecommended),
	}
}

func showRecommended(p *page, r *library.Recommended) {
	if r.Intent != nil {
		p.line("Intent: " + string(*r.Intent))
		p.line("")
	}
	heading := func(i int, title string) {
		if i == 0 {
			p.spans(span{title, cyan})
		}
	}
	if len(r.Primary) == 0 {
		p.line("No skill says that it is for this task.")
	}
	for i, result := range r.Primary {
		heading(i, "Primary")
		showResult(p, result)
	}
	for i, c := range r.Complementary {
		heading(i, "Complementary")
		showResult(p, c.Result, "covers: "+strings.Join(c.Covers, ", "))
	}
	for i, result := range r.Additional {
		heading(i, "Additional")
		showResult(p, result)
	}
	showCatalogs(p, r.Catalogs)
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Category: jobFind, Usage: "Check a skill's needs against what you have", ArgsUsage: "REF",
		Description: "Example: skillmoor check core:graph-review --context diff --artifact patch",
		Flags: flags(
			&cli.StringSliceFlag{Name: "tool", Usage: "a `TOOL` at hand; with none, the programs on PATH count"},
			&cli.StringSliceFlag{Name: "artifact", Usage: "a `TYPE` of artifact that the skill would be given"},
			&cli.StringSliceFlag{Name: "context", Usage: "a `CONTEXT` that can be supplied"},
			&cli.StringSliceFlag{Name: "host", Usage: "a host program, as `NAME=VERSION`"},
			&cli.StringFlag{Name: "platform", Usage: "check for `PLATFORM` rather than this machine's"},
			&cli.StringFlag{Name: "runtime", Usage: "the `RUNTIME` that would use it, such as claude-code"},
			globalFlag()),
		Before: arguments(1, 1),
		Action: question(func(c *cli.Context, r *library.Reader) (*library.Checked, error) {
			list := func(flag string) (items []string) {
				for _, value := range c.StringSlice(flag) {
					items = append(items, strings.Split(value, ",")...)
				}
				return items
			}
			hosts, err := library.ParseHosts(list("host"))
			if err != nil {
				return nil, err
			}
			return r.Check(c.Context, c.Args().First(), library.Setting{
				Tools: list("tool"), Artifacts: list("artifact"), Context: list("context"), Hosts: hosts, Platform: c.String("platform"), Runtime: c.String("runtime"),
			})
		}, showChecked),
	}
}

func showChecked(p *page, c *library.Checked) {
	verdict, use := span{"fits", green}, "does not say whether it was"
	if !c.Compatible {
		verdict = span{"does not fit", red}
	}
	if c.MCP != nil && *c.MCP {
		use = "was"
	} else if c.MCP != nil {
		use = "was not"
	}
	p.spans(span{text: strings.TrimSpace(c.Ref+" "+c.Version) + " "}, verdict, span{text: ". It " + use + " written for MCP use."})
}
