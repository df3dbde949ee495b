package main

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/sbom"
	"github.com/skillmoor/skillmoor/internal/text"
)

func auditCommand() *cli.Command {
	return &cli.Command{
		Name: "audit", Category: jobTrust, Usage: "Find hidden text, and what else a reviewer should see", ArgsUsage: "[NAME|REF|DIR...]",
		Description: "It matches patterns, and does not detect prompt injection.\n\nExample: skillmoor audit --format sarif",
		Flags:       flags(formatFlag(annotationFormats), globalFlag()),
		Action: annotated(func(c *cli.Context, p *project.Project) (*project.Audited, error) {
			return p.Audit(c.Context, c.Args().Slice())
		},
			showAudited, func(a *project.Audited) (notes []annotation) {
				for _, f := range a.Findings {
					if f.Severity != audit.Blocking { // those are among the errors
						notes = append(notes, annotation{"warning", f.Rule, text.Escape(f.Skill + ": " + f.Message), f.Location, f.Line})
					}
				}
				return notes
			}),
	}
}

func findingRow(place string, f audit.Finding) []span {
	severity := span{string(f.Severity), map[audit.Severity]style{audit.Blocking: red, audit.Confirm: yellow}[f.Severity]}
	return []span{severity, {fault.Place(place, f.Line), bold}, {text: f.Message}}
}

func showAudited(p *page, a *project.Audited) {
	var rows [][]span
	for _, f := range a.Findings {
		rows = append(rows, findingRow(f.Location, f.Finding))
	}
	cleared := 0
	for _, s := range a.Skills {
		if cleared += s.Cleared; s.Signer != "" && len(a.Skills) == 1 {
			p.line(s.Name + " is " + string(s.Trust) + ", and its signature names " + s.Signer + ".")
		}
	}
	p.width = 0
	p.table(rows)
	summary := "Audited " + text.Count(len(a.Skills), "skill") + ": " + text.Count(len(a.Findings), "finding")
	if cleared > 0 {
		summary += fmt.Sprintf(", and %d that approvals have cleared", cleared)
	}
	p.line(summary + ".")
}

func approveCommand() *cli.Command {
	return &cli.Command{
		Name: "approve", Category: jobTrust, Usage: "Record that a skill's very content was reviewed", ArgsUsage: "NAME|REF|DIR...",
		Description: "That clears its findings, and no other version's.\n\nExample: skillmoor approve core:report@1.2.0",
		Flags:       flags(&cli.BoolFlag{Name: "undo", Usage: "take the approval out again"}, globalFlag(), dryRunFlag()), Before: arguments(1, -1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Approvals, error) {
			return p.Approve(c.Context, c.Args().Slice(), c.Bool("undo"), c.Bool("dry-run"))
		}, func(p *page, r *project.Approvals) {
			for _, a := range r.Skills {
				what := a.Name + " " + a.Pin + " (" + string(a.Digest) + ")."
				if r.Undone {
					p.done(r.DryRun, "No longer approved:", "Would no longer approve", what)
					continue
				}
				var rows [][]span
				for _, f := range a.Findings {
					rows = append(rows, findingRow(f.File, f))
				}
				p.table(rows)
				p.done(r.DryRun, "Approved", "Would approve", what)
			}
		}),
	}
}

func sbomCommand() *cli.Command {
	return &cli.Command{
		Name: "sbom", Category: jobTrust, Usage: "Print the lock as a CycloneDX bill of materials",
		Description: "Example: skillmoor sbom > skills.cdx.json",
		Flags:       flags(globalFlag()), Before: arguments(0, 0),
		Action: action(func(c *cli.Context, p *project.Project) (*sbom.BOM, error) { return p.SBOM(c.Context) }, func(p *page, bom *sbom.BOM) {
			encoded, _ := json.MarshalIndent(bom, "", "  ") // plain data always encodes
			p.document(encoded)
		}),
	}
}

func trustedRootCommand() *cli.Command {
	return &cli.Command{
		Name: "trusted-root", Category: jobTrust, Usage: "Fetch Sigstore's current keys, for keyless signers", ArgsUsage: "FILE",
		Description: "A signer goes by them once its trusted_root names the file.\n\nExample: skillmoor trusted-root keys/sigstore.json",
		Flags: flags(
			&cli.StringFlag{Name: "mirror", Usage: "fetch from the TUF repository at `URL`, rather than the public instance's"},
			&cli.StringFlag{Name: "tuf-root", Usage: "check that repository against the root.json in `FILE`"}),
		Before: arguments(1, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.RootFetched, error) {
			return p.FetchTrustedRoot(c.Context, c.Args().First(), c.String("mirror"), c.String("tuf-root"))
		}, func(p *page, r *project.RootFetched) {
			p.done(false, "Wrote", "", r.File+". It counts for each signer whose trusted_root names it.")
		}),
	}
}

func signCommand() *cli.Command {
	return &cli.Command{
		Name: "sign", Category: jobAuthor, Usage: "Sign every file of a skill", ArgsUsage: "[DIR]",
		Description: "Example: skillmoor sign skills/release-notes --key ~/keys/skills.pem",
		Flags: flags(
			&cli.StringFlag{Name: "key", Usage: "sign with the PEM private key in `FILE`"},
			&cli.StringFlag{Name: "certificate", Usage: "attach that key's certificate, and any intermediates after it, from `FILE`"},
			&cli.BoolFlag{Name: "keyless", Usage: "sign as this CI job, through Sigstore, whose log is public"},
			&cli.StringFlag{Name: "identity-token", Usage: "sign keyless with the OIDC token in `FILE`"},
			&cli.StringFlag{Name: "signing-config", Usage: "sign keyless with the Sigstore instance that `FILE` describes"}, dryRunFlag()),
		Before: arguments(0, 1),
		Action: action(func(c *cli.Context, p *project.Project) (*project.Signed, error) {
			return p.Sign(c.Context, project.SignOptions{
				Dir: c.Args().First(), Key: c.String("key"), Certificate: c.String("certificate"), Keyless: c.Bool("keyless"),
				Token: c.String("identity-token"), Config: c.String("signing-config"), DryRun: c.Bool("dry-run"),
			})
		}, func(p *page, r *project.Signed) {
			p.done(r.DryRun, "Signed", "Would sign", text.Count(r.Files, "file")+" of "+r.Name+" as "+cmp.Or(r.Signer, "asked")+". Commit "+r.File+" with them.")
		}),
	}
}
