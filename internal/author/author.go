// Package author is what a skill's author does in their own folders: start a skill, check
// it, and say what has become of its releases.
package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Created is a new skill.
type Created struct {
	Name   string   `json:"name"`
	Dir    string   `json:"dir"`
	Files  []string `json:"files"`
	DryRun bool     `json:"dry_run"`
}

const instructions = `---
name: %s
description: %s
---

# %s

Write the steps that an agent should follow, in order. Put long reference material in files
beside this one and link to them, so that it is read only when it is needed.
`

const manifest = `[skill]
kind = "%s"

# What it needs: a range on a skill in this repository, or in another.
[dependencies]
# base = "^1"
# charts = { git = "https://git.example.com/viz/skills", version = "~2.1" }

# What its scripts do. Whoever updates to wider permissions has to confirm them.
[permissions]
# filesystem_read = ["src/**"]
# network = ["api.example.com"]
`

// New makes a skill in a new folder, whose name is the skill's.
func New(dir, description string, kind skill.Kind, dryRun bool) (*Created, error) {
	name := filepath.Base(dir)
	description = cmp.Or(description, "Say what this skill does, and when an agent should use it.")
	kind = cmp.Or(kind, skill.KindSkill)
	markdown := fmt.Sprintf(instructions, yamlText(name), yamlText(description), name)
	switch entries, err := os.ReadDir(dir); {
	case skill.LegalName(name) != name:
		return nil, fault.New(fault.Usage, "%q is not a legal name for a skill", name).
			WithHint("use lower-case letters, digits and single hyphens, as in %s", cmp.Or(skill.LegalName(name), "release-notes"))
	case !slices.Contains(skill.Kinds, kind):
		return nil, fault.New(fault.Usage, "%q is not a kind of package", kind).WithHint("the kinds are %v", skill.Kinds)
	case len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.WouldOverwrite, "%s already exists", dir).WithHint("choose another name")
	}
	if findings := skill.Check(name, []byte(markdown), func(string) bool { return true }); len(findings) > 0 {
		return nil, fault.New(fault.Usage, "%s", findings[0].Message).WithHint("change --description")
	}

	files := map[string]string{skill.Markdown: markdown, skill.TOML: fmt.Sprintf(manifest, kind)}
	if kind == skill.KindBundle || kind == skill.KindPolicyPack || kind == skill.KindContext { // these have no instructions
		files = map[string]string{skill.TOML: strings.Replace(files[skill.TOML], "\n", "\ndescription = "+tomldoc.String(description)+"\n", 1)}
	}
	if kind == skill.KindContext {
		files[skill.TOML] = strings.Replace(files[skill.TOML], "\n\n", "\nprofession = "+tomldoc.String(name)+" # its lessons are lessons/*.md\n\n", 1)
	}
	if kind == skill.KindPolicyPack {
		files[lock.PolicyFile] = "[policy]\n# allow_sources = [\"github.com/acme/*\"]\n"
	}
	created := &Created{Name: name, Dir: dir, Files: slices.Sorted(maps.Keys(files)), DryRun: dryRun}
	if dryRun {
		return created, nil
	}
	err := os.MkdirAll(dir, 0o777)
	for _, file := range created.Files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, file), []byte(files[file]), 0o666))
	}
	return created, err
}

// yamlText writes s as a YAML string, in quotes only if it needs them.
func yamlText(s string) string {
	var back struct{ Value yaml.Node }
	if yaml.Unmarshal([]byte("value: "+s), &back) == nil && back.Value.Tag == "!!str" && back.Value.Value == s {
		return s
	}
	return strconv.Quote(s)
}

// Validated is the outcome of Validate. It is returned with the errors too.
type Validated struct {
	Skills   []string        `json:"skills"`
	Findings []skill.Finding `json:"findings"`
}

// Validate applies the strict rules to the skills at or below a path of a snapshot. label
// turns a path from the snapshot's root into one for the user.
func Validate(ctx context.Context, snapshot *registry.Snapshot, within string, label func(string) string) (*Validated, []fault.Warning, error) {
	v, err := registry.Do(ctx, func() (v Validated, err error) {
		v.Skills, v.Findings, err = snapshot.Validate(within)
		return v, err
	})
	if err != nil {
		return nil, nil, err
	}
	if len(v.Skills) == 0 {
		return nil, nil, fault.New(fault.NotFound, "there is no skill in %s", label(within)).WithHint("a skill is a folder with a SKILL.md; skillmoor new NAME makes one")
	}
	for i := range v.Skills {
		v.Skills[i] = label(v.Skills[i])
	}
	var warnings []fault.Warning
	var errs []error
	for i := range v.Findings {
		f := &v.Findings[i]
		f.File = label(f.File)
		if failure := fault.New(fault.ManifestInvalid, "%s", f.Message).At(f.File, f.Line); f.Advice {
			warnings = append(warnings, fault.Warn("advice", "%s", failure.Headline()))
		} else {
			errs = append(errs, failure)
		}
	}
	return &v, warnings, errors.Join(errs...)
}
