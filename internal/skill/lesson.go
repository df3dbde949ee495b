package skill

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/text"
)

// LessonsDir is the folder of a context package that holds its lessons.
const LessonsDir = "lessons"

// Lesson is one thing that was learnt.
type Lesson struct {
	Title        string   `json:"title"`
	Competence   string   `json:"competence"`
	Customer     string   `json:"customer,omitempty"`
	Project      string   `json:"project,omitempty"`
	Source       string   `json:"source,omitempty"`
	PromotedFrom []string `json:"promoted_from,omitempty"`
	UpdateOf     string   `json:"update_of,omitempty"`
	Text         string   `json:"text"`
}

var lessonKeys = []string{"title", "competence", "customer", "project", "source", "promoted_from", "update_of"}

// IsLesson reports whether a path in a context package is a lesson's.
func IsLesson(file string) bool {
	dir, name := path.Split(strings.ToLower(file))
	return dir == LessonsDir+"/" && strings.HasSuffix(name, ".md") && name != "readme.md"
}

// ReadLesson reads a lesson tolerantly. An error is a *Problem.
func ReadLesson(file string, data []byte) (Lesson, error) {
	doc, problem := splitFrontmatter(text.Decode(data))
	var f frontmatter
	if problem == nil {
		f, problem = parseFrontmatter(doc)
	}
	get := func(key string) string { return f.node.get(key).text() }
	l := Lesson{
		Title: get("title"), Competence: get("competence"), Customer: get("customer"), Project: get("project"),
		Source: get("source"), PromotedFrom: f.node.get("promoted_from").scalars(), UpdateOf: get("update_of"), Text: strings.TrimRight(strings.TrimLeft(doc.body, "\n"), " \t\n"),
	}
	if problem == nil && (l.Title == "" || l.Competence == "") {
		problem = &Problem{Code: "invalid-lesson", Line: 1, Cause: "a lesson needs frontmatter with a title and a competence"}
	}
	if problem != nil {
		problem.File = file
		return l, problem
	}
	return l, nil
}

// CheckLesson applies the rules of a lesson's schema.
func CheckLesson(file string, data []byte) (findings []Finding) {
	report := func(line int, format string, args ...any) {
		findings = append(findings, Finding{File: file, Line: line, Message: fmt.Sprintf(format, args...)})
	}
	content := text.Decode(data)
	doc, problem := splitFrontmatter(content)
	fields, isYAML := parseMapping(doc.frontmatter)
	switch {
	case !utf8.ValidString(content) || strings.Contains(content, "\x00"):
		report(1, "save the file as UTF-8")
	case problem != nil:
		report(problem.Line, "%s", problem.Cause)
	case doc.line == 0 || isYAML && fields.Node == nil:
		report(1, "a lesson starts with its title and competence, between two lines of ---")
	case !isYAML:
		report(doc.firstBroken(), invalidYAML)
	}
	if findings != nil {
		return findings
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(fields.Content, 2) {
		key, line := pair[0].Value, pair[0].Line+doc.line-1
		if seen[key] {
			report(line, "%s is given twice", key)
		} else if why := lessonFault(key, pair[1]); why != "" {
			report(line, "%s", why)
		}
		seen[key] = true
	}
	for _, key := range lessonKeys[:2] {
		if !seen[key] {
			report(1, "the frontmatter has no %s", key)
		}
	}
	if fields.get("source").text() == "promotion" && !seen["promoted_from"] {
		report(1, "a promotion needs promoted_from")
	}
	if strings.TrimSpace(doc.body) == "" {
		report(strings.Count(content, "\n"), "the lesson has no text below its frontmatter")
	}
	return findings
}

// lessonFault says what is wrong with one field, or nothing.
func lessonFault(key string, value *yaml.Node) string {
	const longestTitle = 200
	notText := func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode || node{n}.text() == "" }
	given := node{value}.text()
	switch {
	case !slices.Contains(lessonKeys, key):
		return fmt.Sprintf("a lesson has no key %s; %s", key, text.Suggest(key, lessonKeys, "its keys are "+strings.Join(lessonKeys, ", ")))
	case given == "":
		return key + " is empty"
	case (key == "title" || key == "customer" || key == "project") && value.LineComment != "" && value.Style == 0:
		return "YAML ends the " + key + " at its #; put it in quotes"
	case key == "promoted_from" && value.Kind == yaml.SequenceNode && !slices.ContainsFunc(value.Content, notText):
	case notText(value) || strings.ContainsFunc(given, unicode.IsControl):
		return key + " must be one line of text"
	case key == "title" && strings.ContainsAny(given, `/\`):
		return `the title names the lesson's file, so it cannot hold the path characters / and \`
	case key == "title" && (LegalName(given) == "" || utf8.RuneCountInString(given) > longestTitle):
		return "the title must have a word, and at most 200 characters"
	case key == "competence" && !isURI(given):
		return "the competence must be a URI, such as https://example.com/competences/invoicing or urn:example:invoicing"
	}
	return ""
}

func isURI(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.IsAbs() && len(s) > len(u.Scheme)+1 && !strings.ContainsFunc(s, unicode.IsSpace)
}
