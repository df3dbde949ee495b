// Package audit finds what a reviewer of a skill could miss. It matches patterns, and
// judges no meaning: it does not detect prompt injection.
package audit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Severity is what a finding does to a command.
type Severity string

// The severities.
const (
	Blocking Severity = "blocking"
	Confirm  Severity = "confirm" // it needs --accept-permissions
	Reported Severity = "reported"
)

// Finding is one thing to look at.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"` // 0 if it is about the whole file
	Message  string   `json:"message"`
}

// Content is a skill's files.
type Content struct {
	Files store.Listing
	// Read returns a whole file.
	Read func(name string) ([]byte, error)
}

// mostPerFile bounds the findings of one rule in one file.
const mostPerFile = 20

var textTypes = strings.Fields(".md .mdx .markdown .txt .html .json .yaml .yml .toml .sh .bash .py .js .mjs .cjs .ts .rb .pl .ps1")

// isText reports whether an agent, or an interpreter, reads a file as text whatever bytes it has.
func isText(name string) bool { return slices.Contains(textTypes, strings.ToLower(path.Ext(name))) }

// Hidden returns the blocking findings. It reads only the files whose marks call for it.
func Hidden(c Content) (findings []Finding, err error) {
	for _, f := range c.Files {
		if why := hiddenIn(f.Path); why != "" {
			findings = append(findings, Finding{"hidden-text", Blocking, f.Path, 0, "its name holds " + why})
		}
		if f.Marks&store.Invisible == 0 && (f.Marks&store.Binary == 0 || !isText(f.Path)) {
			continue
		}
		data, err := c.Read(f.Path)
		if err != nil {
			return nil, err
		}
		found := HiddenIn(f.Path, string(data))
		if found == nil && len(data) > 0 && data[0] >= 0xfe { // it says that it is UTF-16, which some readers believe
			found = HiddenIn(f.Path, text.Decode(data))
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

// HiddenIn is Hidden for one text.
func HiddenIn(file, content string) []Finding {
	return eachLine(Finding{Rule: "hidden-text", Severity: Blocking, File: file}, content, hiddenIn)
}

func eachLine(like Finding, content string, look func(line string) string) (findings []Finding) {
	for line := range strings.Lines(content) {
		if like.Line++; len(findings) == mostPerFile {
			break
		}
		if like.Message = look(line); like.Message != "" {
			findings = append(findings, like)
		}
	}
	return findings
}

// All returns every finding, by file and line. permissions are the skill's, as the lock has them.
func All(c Content, permissions []string) ([]Finding, error) {
	findings, err := Hidden(c)
	if err != nil {
		return nil, err
	}
	for _, f := range c.Files {
		if f.Marks&store.Binary != 0 && !isText(f.Path) {
			findings = append(findings, binary(f)...)
			continue
		}
		data, err := c.Read(f.Path)
		if err != nil {
			return nil, err
		}
		findings = slices.Concat(findings, downloads(f.Path, data), privateKeys(f.Path, data), secretFile(f.Path))
		if skill.Defines(f.Path) || strings.EqualFold(f.Path, skill.PluginFile) {
			findings = append(findings, powers(f.Path, text.Decode(data), permissions)...)
		} else if skill.IsMarkdown(path.Base(f.Path)) { // some agents load a nested skill too
			if nested, err := skill.Read("nested", map[string][]byte{skill.Markdown: data}); err == nil {
				for _, found := range powers(skill.Markdown, text.Decode(data), nested.Grants(nil)) {
					found.File = f.Path
					findings = append(findings, found)
				}
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return findings, nil
}
