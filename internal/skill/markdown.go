package skill

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillmoor/skillmoor/internal/text"
)

// readMarkdown fills the skill from a SKILL.md.
func (s *Skill) readMarkdown(file, content string) error {
	s.Manifest, s.Entry = Markdown, Markdown
	if file != Markdown {
		s.warn("skill-file-case", "%s is installed as %s, the only spelling that agents look for", file, Markdown)
	}
	if !utf8.ValidString(content) {
		content = strings.ToValidUTF8(content, "\uFFFD")
	}
	doc, problem := splitFrontmatter(content)
	if problem != nil {
		problem.File = file
		return problem
	}
	fields, problem := parseFrontmatter(doc)
	if problem != nil {
		problem.File = file
		return problem
	}
	switch {
	case doc.line == 0:
		s.warn("no-frontmatter", "%s has no frontmatter, so its name and description are guessed", file)
	case len(fields.recovered) > 0:
		s.warn("yaml-recovered", "%s:%d is not valid YAML, and was read as plain text", file, fields.recovered[0])
	}
	s.readFields(fields.node)
	if s.Description == "" {
		s.Description = firstParagraph(doc.body)
		if doc.line > 0 {
			s.warn("no-description", "%s has no description, so its first paragraph stands in", file)
		}
	}
	if runsCommands(doc.body) {
		s.autorun = append(s.autorun, "inline-command")
	}
	if strings.Contains(content, "\u200b") {
		s.warn("zero-width-character", "%s holds a zero-width space, as authors write before a nested code fence", file)
	}
	s.References = outsideReferences(doc.body)
	return nil
}

func (s *Skill) readFields(fields node) {
	metadata := fields.get("metadata")
	s.DeclaredName = fields.get("name").text()
	s.Description = fields.get("description").text()
	s.License = fields.get("license").text()
	s.Version = cmp.Or(fields.get("version").text(), metadata.get("version").text())
	s.Tags = slices.Concat(fields.get("tags").words(), metadata.get("tags").words())
	s.Internal = strings.EqualFold(metadata.get("internal").text(), "true")
	s.invocation = invocationOf(fields.get("disable-model-invocation"), ManualOnly, Automatic)
	s.Needs = metadata.get("openclaw").get("requires").get("skills").words()
	s.Compatibility.Note = fields.get("compatibility").text()
	// Where a key is repeated, agents differ on which one counts; so all of them do.
	for _, tools := range fields.all("allowed-tools") {
		for _, item := range tools.scalars() {
			s.AllowedTools = append(s.AllowedTools, splitTools(item)...)
		}
	}
	if slices.ContainsFunc(fields.all("hooks"), func(hooks node) bool { return hooks.text() != "" }) {
		s.autorun = append(s.autorun, "hooks")
	}
}

// splitTools splits at commas and spaces, except within the parentheses of Bash(git log:*).
func splitTools(list string) []string {
	var tools []string
	depth, start := 0, 0
	for i, r := range list + " " {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case i == len(list) || depth == 0 && (r == ',' || unicode.IsSpace(r)):
			if tool := strings.Trim(list[start:i], "[]\"', \t\n"); tool != "" && tool != "-" {
				tools = append(tools, strings.TrimSpace(tool))
			}
			start = i
		}
	}
	return tools
}

// firstParagraph returns the first paragraph that is prose.
func firstParagraph(body string) string {
	var words []string
	fenced, commented := false, false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		fence := strings.HasPrefix(line, "```")
		fenced = fenced != fence
		commented = commented || strings.HasPrefix(line, "<!--")
		switch rule := strings.Trim(line, "=-") == ""; {
		case rule && line != "": // what came before was an underlined heading
			words = nil
		case !fence && !fenced && !commented && !rule && !strings.HasPrefix(line, "#"):
			words = append(words, line)
		case len(words) > 0:
			return strings.Join(words, " ")
		}
		commented = commented && !strings.Contains(line, "-->")
	}
	return strings.Join(words, " ")
}

var inlineCommand = text.Pattern("(?:^|\\s)!`[^`]+`|```!")

// runsCommands reports whether the body holds a command that Claude Code runs on loading it.
func runsCommands(body string) bool {
	return (strings.Contains(body, "!`") || strings.Contains(body, "```!")) && inlineCommand().MatchString(body)
}

// InlineCommands returns where the first few such commands are in a text.
func InlineCommands(content string, most int) (offsets []int) {
	for _, match := range inlineCommand().FindAllStringIndex(content, most) {
		offsets = append(offsets, match[0]+1) // the match may start with the line end before it
	}
	return offsets
}

// outsideReferences returns the distinct paths in the body that start with ../.
func outsideReferences(body string) []string {
	const most = 200
	inPath := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-/", r)
	}
	var paths []string
	for len(paths) < most {
		start := strings.Index(body, "../")
		if start < 0 {
			break
		}
		// It may go on from a longer path, such as scripts/../x or an ellipsis.
		alone := start == 0 || !inPath(rune(body[start-1]))
		rest := strings.TrimLeftFunc(body[start:], inPath)
		if path := strings.TrimRight(body[start:len(body)-len(rest)], "./"); alone && path != "" && !slices.Contains(paths, path) {
			paths = append(paths, strings.Clone(path)) // or it would keep the whole body in memory
		}
		body = rest
	}
	return paths
}

// Body returns the text of a Markdown file without its frontmatter.
func Body(data []byte) string {
	content := text.Decode(data)
	if doc, problem := splitFrontmatter(content); problem == nil {
		return doc.body
	}
	return content
}

// Head returns the frontmatter of a Markdown file, without its fences.
func Head(data []byte) string {
	doc, _ := splitFrontmatter(text.Decode(data))
	return doc.frontmatter
}

// Metadata returns the value of a key under a SKILL.md's metadata, or nothing.
func Metadata(data []byte, key string) string {
	fields, _ := parseFrontmatter(document{frontmatter: Head(data)})
	return fields.node.get("metadata").get(key).text()
}
