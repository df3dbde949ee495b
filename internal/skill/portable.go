package skill

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skillmoor/skillmoor/internal/asjson"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Frontmatter returns a SKILL.md's frontmatter as JSON, exactly as a host that parses the
// file itself will find it. It is an error, which says why, if only tolerant reading makes
// the file a skill with the given name.
func Frontmatter(data []byte, name string) (json.RawMessage, error) {
	doc, problem := splitFrontmatter(text.Decode(data))
	switch {
	case !utf8.Valid(data):
		return nil, errors.New("its SKILL.md is not UTF-8")
	case problem != nil || doc.line == 0:
		return nil, errors.New("its SKILL.md has no frontmatter")
	case !bytes.HasPrefix(data, []byte("---")):
		return nil, errors.New("something stands before its frontmatter, such as a byte order mark or an empty line")
	}
	fields, ok := parseMapping("\n" + doc.frontmatter) // so that lines count as in the file
	if !ok || fields.Node == nil {
		return nil, errors.New("its frontmatter is not valid YAML")
	}
	encoded, err := asjson.Unambiguous(fields.Node)
	if err != nil {
		return nil, fmt.Errorf("its frontmatter has no one reading: %w", err)
	}
	var values map[string]json.RawMessage // a struct would match keys in any case
	var declared, description string
	err = json.Unmarshal(encoded, &values)
	switch {
	case err != nil, json.Unmarshal(values["name"], &declared) != nil, declared != name, len(name) != utf8.RuneCountInString(name):
		return nil, fmt.Errorf("its frontmatter does not give the name %s, in a to z, digits and hyphens", name)
	case json.Unmarshal(values["description"], &description) != nil, strings.TrimSpace(description) == "":
		return nil, errors.New("its frontmatter has no description")
	case utf8.RuneCountInString(description) > maxDescription:
		return nil, errors.New("its description is longer than 1,024 characters")
	}
	return encoded, nil
}

// Summary returns the description in a Markdown file's frontmatter, or else its first paragraph.
func Summary(data []byte) string {
	var s Skill
	_ = s.readMarkdown(Markdown, text.Decode(data)) // it is then left without one
	return s.Description
}
