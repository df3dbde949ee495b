package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

func providerCommand() *cli.Command {
	changed := func(did, would string) func(*page, *project.Providers) {
		return func(p *page, r *project.Providers) {
			p.done(r.DryRun, did, would, "provider "+r.Providers[0].Name+" ("+r.Providers[0].Source+").")
		}
	}
	return &cli.Command{
		Name: "provider", Category: jobFind, Usage: "Add, list or remove the repositories that skills come from", HideHelpCommand: true,
		Subcommands: []*cli.Command{{
			Name: "add", Usage: "Record a provider, without contacting it", ArgsUsage: "NAME URL",
			Description: "Example: skillmoor provider add core https://git.example.com/ai/skills.git",
			Flags: flags(&cli.StringFlag{Name: "branch", Usage: "follow the branch `NAME`"},
				&cli.IntFlag{Name: "layer", DefaultText: "none", Usage: "its lessons are of layer `N`: " + lock.Layers}, globalFlag(), dryRunFlag()),
			Before: arguments(2, 2),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Providers, error) {
				layer := lock.Layer(c.Int("layer"))
				if c.IsSet("layer") && layer.Name() == "" {
					return nil, fault.New(fault.Usage, "there is no layer %d", layer).WithHint("give %s", lock.Layers)
				}
				return p.AddProvider(c.Context, c.Args().Get(0), c.Args().Get(1), c.String("branch"), layer, c.Bool("dry-run"))
			}, changed("Added", "Would add")),
		}, {
			Name: "list", Aliases: []string{"ls"}, Usage: "List the providers",
			Description: "Example: skillmoor provider list",
			Flags:       flags(globalFlag()), Before: arguments(0, 0),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Providers, error) { return p.Providers(c.Context) }, showProviders),
		}, {
			Name: "remove", Aliases: []string{"rm"}, Usage: "Remove a provider that no skill comes from", ArgsUsage: "NAME",
			Description: "Example: skillmoor provider remove core",
			Flags:       flags(globalFlag(), dryRunFlag()), Before: arguments(1, 1),
			Action: action(func(c *cli.Context, p *project.Project) (*project.Providers, error) {
				return p.RemoveProvider(c.Context, c.Args().First(), c.Bool("dry-run"))
			}, changed("Removed", "Would remove")),
		}},
	}
}

func showProviders(p *page, list *project.Providers) {
	if len(list.Providers) == 0 {
		p.line("No providers yet. Add one with: skillmoor provider add NAME URL")
	}
	var rows [][]span
	for _, provider := range list.Providers {
		rows = append(rows, []span{{provider.Name, bold}, {text: provider.Source}, {text: provider.Branch}, {text: strings.TrimPrefix(fmt.Sprint("layer ", provider.Layer), "layer 0")}, {text.Count(len(provider.Skills), "skill") + " added", dim}})
	}
	p.table(rows)
}
