package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

func verifyCommand() *cli.Command {
	online := &cli.BoolFlag{Name: "online", Usage: "also prove each pin against its provider (the default when CI is set; --no-online)"}
	base := &cli.StringFlag{Name: "base", Usage: "also enforce the policy at `GITREF`, and list what the project has come to trust since"}
	return &cli.Command{
		Name: "verify", Category: jobPin, Usage: "Check the manifest, the lock and every installed file", ArgsUsage: "[NAME...]",
		Description: "Example: skillmoor verify --online",
		Flags:       flags(online, base, formatFlag(annotationFormats), globalFlag()),
		Action: annotated(func(c *cli.Context, p *project.Project) (*project.Verified, error) {
			if c.Bool("online") && c.Bool("offline") {
				return nil, fault.New(fault.Usage, "--online and --offline contradict each other").WithHint("give one of them")
			}
			return p.Verify(c.Context, c.Args().Slice(), boolOrCI(c, "online") && !c.Bool("offline"), c.String("base"))
		}, showVerified, func(v *project.Verified) (notes []annotation) {
			for _, change := range v.PolicyChanges {
				notes = append(notes, annotation{level: "warning", rule: "policy-change", message: text.Escape(change.String()), file: lock.ManifestFile})
			}
			return notes
		}),
	}
}

func showVerified(p *page, v *project.Verified) {
	for _, change := range v.PolicyChanges {
		p.spans(span{"since the base: ", yellow}, span{text: change.String()})
	}
	for _, folder := range v.Unmanaged {
		p.spans(span{"not managed by skillmoor: " + folder, dim})
	}
	count := text.Count(len(v.Skills), "skill")
	switch {
	case p.failed:
	case v.ProvenanceChecked:
		p.spans(span{"Verified ", green}, span{text: count + " against the lock, and the lock against the providers."})
	default:
		p.spans(span{"Verified ", green}, span{text: count + " against the lock. Provenance was not checked; --online does that."})
	}
}

func listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Aliases: []string{"ls"}, Category: jobPin, Usage: "List the locked skills",
		Description: "Example: skillmoor list --json",
		Flags:       flags(globalFlag()), Before: arguments(0, 0),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Listed, error) { return p.List(c.Context) }, showListed),
	}
}

func showListed(p *page, listed *project.Listed) {
	if len(listed.Skills) == 0 {
		p.line("No skills are locked. Add some with: skillmoor add OWNER/REPO --skill NAME")
		return
	}
	rows := [][]span{{{"NAME", dim}, {"REF", dim}, {"VERSION", dim}, {"REVISION", dim}, {"STATE", dim}}}
	for _, s := range listed.Skills {
		state := span{string(s.State), yellow}
		if s.State == project.Installed || s.State == project.Inactive {
			state.style = plain
		}
		rows = append(rows, []span{
			{s.Name, bold}, {text: cmp.Or(s.Ref.String(), s.Path)}, {text: cmp.Or(s.Version, "-")}, {text: cmp.Or(short(s.Revision), "-")}, state,
		})
	}
	p.table(rows)
	p.spans(span{"The active skills' descriptions cost an agent about " + text.Count(listed.Tokens, "token") + ".", dim})
}

func infoCommand() *cli.Command {
	return &cli.Command{
		Name: "info", Category: jobPin, Usage: "Describe a skill, locked or not", ArgsUsage: "NAME|REF",
		Description: "Example: skillmoor info anthropics:pdf",
		Flags:       flags(globalFlag()), Before: arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Info, error) {
			return p.Info(c.Context, c.Args().First())
		}, showInfo),
	}
}

func showInfo(p *page, info *project.Info) {
	list := func(items []string) string { return strings.Join(items, ", ") }
	var dependencies []string
	for _, name := range slices.Sorted(maps.Keys(info.Dependencies)) {
		dependencies = append(dependencies, name+" "+info.Dependencies[name])
	}
	p.spans(span{info.Name, bold})
	p.line(oneLine(info.Description))
	p.line("")
	p.fields(
		field{"ref", info.Ref}, field{"kind", string(info.Kind)}, field{"requirement", string(info.Requirement)},
		field{"version", info.Version}, field{"source", info.Source}, field{"path", info.Path},
		field{"tag", info.Tag}, field{"branch", info.Branch}, field{"revision", info.Revision}, field{"digest", string(info.Digest)},
		field{"signer", info.Signer}, field{"license", info.License}, field{"tags", list(info.Tags)}, field{"capabilities", list(info.Capabilities)},
		field{"permissions", list(info.Permissions)}, field{"tools", list(info.RequiredTools)},
		field{"dependencies", list(dependencies)}, field{"files", text.Count(len(info.Files), "file")}, field{"executables", list(info.Executables)},
		field{"state", cmp.Or(string(info.State), "not locked")}, field{"folders", list(info.Folders)},
	)
}

func fetchCommand() *cli.Command {
	return &cli.Command{
		Name: "fetch", Category: jobFind, Usage: "Cache a skill, and print read-only paths to it", ArgsUsage: "REF",
		Description: "A locked skill comes at its locked revision. The project is not changed.\n\nExample: skillmoor fetch anthropics:pdf --json",
		Flags:       flags(globalFlag()), Before: arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Fetched, error) {
			return p.Fetch(c.Context, c.Args().First())
		}, func(p *page, f *project.Fetched) {
			p.fields(
				field{"ref", cmp.Or(f.Ref, f.Name)}, field{"version", f.Version}, field{"source", f.SourceRef},
				field{"revision", f.Revision}, field{"digest", string(f.Digest)},
				field{"manifest", f.LocalManifestPath}, field{"entry", f.LocalEntryPath},
			)
		}),
	}
}
