package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/schemas"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Category: jobHelp, Usage: "Check git, credentials, the cache and hidden skills, each with its fix",
		Description: "Example: skillmoor doctor",
		Flags:       flags(globalFlag()), Before: arguments(0, 0),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Diagnosis, error) { return p.Doctor(c.Context) },
			func(p *page, d *project.Diagnosis) {
				var rows [][]span
				for _, check := range d.Checks {
					status := span{check.Status, map[string]style{"ok": green, "problem": red, "warning": yellow, "unknown": yellow}[check.Status]}
					if rows = append(rows, []span{status, {check.Name, bold}, {text: check.Detail}}); check.Fix != "" {
						rows = append(rows, []span{{}, {}, {"fix: " + check.Fix, cyan}})
					}
				}
				p.width = 0 // a fix that is cut short is none
				p.table(rows)
			}),
	}
}

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name: "schema", Category: jobHelp, Usage: "Print the JSON Schema of one of skillmoor's files, for an editor", ArgsUsage: "NAME",
		Description: "The names are " + strings.Join(schemas.Names(), ", ") + ".\n\nExample: skillmoor schema skills.toml > skills.schema.json",
		Flags:       flags(), Before: arguments(1, 1),
		Action: question(func(c *cli.Context, r *library.Reader) (*library.Documents, error) {
			if c.Args().First() == "" {
				return nil, fault.New(fault.Usage, "the name is empty")
			}
			return r.Documents(c.Context, "skillmoor", c.Args().First())
		}, func(p *page, d *library.Documents) {
			indented, _ := json.MarshalIndent(d.Content, "", "  ") // it is JSON already
			p.document(indented)
		}),
	}
}

// overview lists the commands by job, in their own order. urfave/cli would sort the jobs by name.
func overview(commands []*cli.Command) string {
	var b strings.Builder
	b.WriteString("skillmoor pins, installs and verifies agent skills from git repositories.\n\nStart with: skillmoor add OWNER/REPO --list\n")
	for i, c := range commands {
		if i == 0 || c.Category != commands[i-1].Category {
			b.WriteString("\n" + c.Category + ":\n")
		}
		fmt.Fprintf(&b, "  %-14s%s\n", c.Name, c.Usage)
	}
	return b.String() + "\nskillmoor help COMMAND shows its flags, and an example.\n"
}
