package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

const annotationFormats = "sarif or github"

// annotation is a remark on a place in the project, for a CI system to show there.
type annotation struct {
	level, rule, message, file string
	line                       int
}

// annotated is action for a command whose --format can turn its errors, its warnings and what more finds into annotations.
func annotated[T any](operate func(*cli.Context, *project.Project) (*T, error), show func(*page, *T), more func(*T) []annotation) cli.ActionFunc {
	return func(c *cli.Context) error {
		write, known := map[string]func(*page, []annotation){"sarif": writeSARIF, "github": writeWorkflowCommands}[c.String("format")]
		switch {
		case c.String("format") == "" || c.String("format") == "text" || known && formatOf(c.Bool) != asText:
			return action(operate, show)(c)
		case !known:
			return fault.New(fault.Usage, "there is no format %q", c.String("format")).WithHint("the formats are text, %s; for JSON, use --json", annotationFormats)
		}
		return perform(func(p *page, notes *[]annotation) { write(p, *notes) }, func(c *cli.Context, options project.Options) (*[]annotation, []fault.Warning, error) {
			p := project.New(options)
			defer p.Close()
			data, err := operate(c, p)
			notes := annotationsOf(err, p.Warnings())
			if data != nil {
				notes = append(notes, more(data)...)
			}
			for i, note := range notes {
				if file, exists := p.InRepository(note.file); exists && note.file != "" {
					notes[i].file = file
				} else { // as for a skill that is not installed
					notes[i].file, _ = p.InRepository(lock.LockFile)
					notes[i].message, notes[i].line = fault.New("", "%s", note.message).At(text.Escape(note.file), note.line).Headline(), 0
				}
			}
			return &notes, p.Warnings(), err
		})(c)
	}
}

func annotationsOf(err error, warnings []fault.Warning) (notes []annotation) {
	lines := func(all ...string) string {
		for i := range all {
			all[i] = text.Escape(all[i])
		}
		return strings.TrimSpace(strings.Join(all, "\n"))
	}
	for _, e := range envelope.Failures(err) {
		notes = append(notes, annotation{"error", string(e.Code), lines(slices.Concat([]string{e.Message}, e.Details, []string{e.Hint})...), cmp.Or(e.File, e.About), e.Line})
	}
	for _, w := range warnings {
		notes = append(notes, annotation{level: "warning", rule: w.Code, message: lines(w.Message, w.Hint)})
	}
	return notes
}

// writeWorkflowCommands writes GitHub's annotations, in which nothing of a skill's can start a command of its own.
func writeWorkflowCommands(p *page, notes []annotation) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, n := range notes {
		p.line(fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s", n.level, property.Replace(n.file), max(n.line, 1), property.Replace(n.rule), data.Replace(n.message)))
	}
}

// The part of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifResult struct {
		RuleID  string `json:"ruleId"`
		Level   string `json:"level"`
		Message struct {
			Text string `json:"text"`
		} `json:"message"`
		Locations [1]struct {
			Physical struct {
				Artifact struct {
					URI string `json:"uri"`
				} `json:"artifactLocation"`
				Region struct {
					StartLine int `json:"startLine"`
				} `json:"region"`
			} `json:"physicalLocation"`
		} `json:"locations"`
	}
)

func writeSARIF(p *page, notes []annotation) {
	// In a message, brackets make a link, and braces a placeholder.
	inert := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	run := sarifRun{Results: make([]sarifResult, len(notes))}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "skillmoor", ownVersion(), []sarifRule{}
	for i, n := range notes {
		if !slices.Contains(driver.Rules, sarifRule{n.rule}) {
			driver.Rules = append(driver.Rules, sarifRule{n.rule})
		}
		result, at := &run.Results[i], &run.Results[i].Locations[0].Physical
		result.RuleID, result.Level, result.Message.Text = n.rule, n.level, inert.Replace(n.message)
		at.Artifact.URI, at.Region.StartLine = (&url.URL{Path: n.file}).String(), max(n.line, 1)
	}
	encoded, _ := json.MarshalIndent(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}, "", "  ") // plain data always encodes
	p.document(encoded)
}
