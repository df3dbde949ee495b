package library

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Prompt is one Markdown file of a locked prompt-pack.
type Prompt struct {
	Name, Description string
	// Arguments are the names of its placeholders.
	Arguments  []string
	Provenance Provenance

	template string
}

// A placeholder is {{name}}, or the $ARGUMENTS of a slash command.
var placeholder = text.Pattern(`\{\{ *([A-Za-z_][\w-]*) *\}\}|\$(ARGUMENTS)\b`)

func argumentOf(match string) string {
	if match == "$ARGUMENTS" {
		return "arguments"
	}
	return strings.Trim(match, "{} ")
}

// Fill returns the text with the values in place. A placeholder with no value stays as it is.
func (p Prompt) Fill(values map[string]string) string {
	return placeholder().ReplaceAllStringFunc(p.template, func(match string) string {
		if value, given := values[argumentOf(match)]; given {
			return value
		}
		return match
	})
}

// Prompts returns those of every prompt-pack that can be served.
func (r *Reader) Prompts(ctx context.Context) (prompts []Prompt, err error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	for _, pin := range s.Pins() {
		if pin.Kind != skill.KindPromptPack && !pin.IsPath() {
			continue
		}
		pack, err := r.serve(ctx, pin)
		if err != nil || pack.Kind != skill.KindPromptPack {
			continue // the registry's resources say why
		}
		taken := map[string]int{}
		for _, file := range pack.Files {
			name := pack.promptName(file)
			if name == "" {
				continue
			}
			if taken[name]++; taken[name] > 1 { // no other name has a second dot
				name += "." + strconv.Itoa(taken[name])
			}
			data, err := pack.Read(ctx, file, skill.MaxManifest)
			if err != nil {
				return nil, err
			} else if data != nil {
				prompts = append(prompts, pack.prompt(name, data))
			}
		}
	}
	return prompts, nil
}

// promptName returns the pack's key for its entry file, KEY.PATH for another prompt, and
// nothing for a file that is none.
func (s *Served) promptName(file string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".prompt")
	inPrompts := strings.HasPrefix(file, "prompts/")
	switch extension := strings.ToLower(path.Ext(file)); {
	case file == s.Skill.Entry:
		return s.Name
	case extension != ".md" && (!inPrompts || extension != ".txt" && extension != ".prompt"),
		has([]string{"readme", "changelog", "license", "licence", "contributing"}, path.Base(stem)):
		return ""
	}
	return s.Name + "." + skill.LegalName(strings.TrimPrefix(stem, "prompts/"))
}

func (s *Served) prompt(name string, data []byte) Prompt {
	const longestDescription = 300
	p := Prompt{Name: name, Description: skill.Summary(data), Provenance: ProvenanceOf(s.Package), template: strings.TrimLeft(skill.Body(data), "\n")}
	if name == s.Name || p.Description == "" || len(p.Description) > longestDescription {
		p.Description = s.Description
	}
	for _, match := range placeholder().FindAllString(p.template, -1) {
		p.Arguments = append(p.Arguments, argumentOf(match))
	}
	slices.Sort(p.Arguments)
	p.Arguments = slices.Compact(p.Arguments)
	return p
}
