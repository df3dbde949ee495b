package skill

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Finding is one way in which a file breaks the rules, or seems to.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Advice marks what may be a mistake, but breaks no rule.
	Advice bool `json:"advice"`
}

var (
	specifiedKeys = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
	agentsKeys    = []string{
		"disable-model-invocation", "user-invocable", "argument-hint", "arguments", "when_to_use",
		"model", "effort", "context", "agent", "paths", "hooks", "shell",
	}
)

// checker collects the findings about one SKILL.md.
type checker struct {
	findings []Finding
	offset   int // what to add to a line of the frontmatter
}

func (c *checker) report(line int, advice bool, format string, args ...any) {
	c.findings = append(c.findings, Finding{Markdown, line, fmt.Sprintf(format, args...), advice})
}

// Check applies the rules of the Agent Skills specification to the SKILL.md of a folder,
// whose name may be empty if it is not fixed. exists says whether a path from the folder leads anywhere.
func Check(folder string, data []byte, exists func(path string) bool) []Finding {
	var c checker
	content := text.Decode(data)
	if !utf8.Valid(data) || strings.HasPrefix(string(data), "\uFEFF") {
		c.report(1, utf8.Valid(data), "save the file as UTF-8 without a byte order mark; some agents read nothing else")
	}
	doc, problem := splitFrontmatter(strings.ToValidUTF8(content, "\uFFFD"))
	switch {
	case problem != nil:
		c.report(problem.Line, false, "%s", problem.Cause)
	case doc.line != 2:
		c.report(1, false, "the file must start with frontmatter, between two lines of ---")
	default:
		c.offset = doc.line - 1
		c.checkFrontmatter(doc, folder)
	}
	c.checkReferences(doc.body, strings.Count(content, "\n")-strings.Count(doc.body, "\n")+1, exists)
	return c.findings
}

const invalidYAML = `the frontmatter is not valid YAML; a value with ": " in it needs quotes`

// firstBroken returns the line at which the frontmatter stops being YAML.
func (doc document) firstBroken() int {
	f, _ := parseFrontmatter(doc)
	return append(f.recovered, doc.line)[0]
}

func (c *checker) checkFrontmatter(doc document, folder string) {
	fields, ok := parseMapping(doc.frontmatter)
	if !ok {
		c.report(doc.firstBroken(), false, invalidYAML)
		return
	}
	seen := map[string]bool{}
	for i := 0; fields.Node != nil && i < len(fields.Content); i += 2 {
		key, value := fields.Content[i].Value, fields.Content[i+1]
		line := fields.Content[i].Line + c.offset
		if seen[key] {
			c.report(line, false, "%s is given twice", key)
		}
		if seen[key] = true; value.Alias != nil {
			value = value.Alias
		}
		c.checkField(key, value, line, folder)
	}
	for _, key := range []string{"name", "description"} {
		if !seen[key] {
			c.report(1, false, "the frontmatter has no %s", key)
		}
	}
}

func (c *checker) checkField(key string, value *yaml.Node, line int, folder string) {
	length := utf8.RuneCountInString(strings.TrimSpace(value.Value))
	switch {
	case key == "metadata":
		c.checkMetadata(value, line)
	case slices.Contains(agentsKeys, key):
	case !slices.Contains(specifiedKeys, key):
		c.report(line, true, "no agent is known to read %s; %s", key, text.Suggest(key, slices.Concat(specifiedKeys, agentsKeys), "it belongs under metadata"))
	case value.Tag != "!!str" && (value.Tag != "!!null" || key != "description"):
		c.report(line, false, "%s must be a string", key)
	case key == "name" && (!isLegal(value.Value) || length > 64):
		c.report(line, false, "the name must be 1 to 64 lower-case letters, digits and single inner hyphens, such as %q", LegalName(value.Value))
	case key == "name" && folder != "" && value.Value != folder:
		c.report(line, false, "the name %s must equal the folder's, %s", value.Value, folder)
	case key == "description" && (length == 0 || length > maxDescription || value.Tag == "!!null"):
		c.report(line, false, "the description must have 1 to 1,024 characters, and has %d", length)
	case key == "compatibility" && length > 500:
		c.report(line, false, "compatibility must have at most 500 characters, and has %d", length)
	case key == "allowed-tools" && slices.ContainsFunc(splitTools(value.Value), func(tool string) bool { return strings.Contains(value.Value, tool+",") }):
		c.report(line, false, "allowed-tools is separated by spaces, not commas")
	}
}

func isLegal(name string) bool {
	return !strings.Contains("-"+name+"-", "--") && name == strings.ToLower(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '-' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

func (c *checker) checkMetadata(metadata *yaml.Node, line int) {
	if metadata.Kind != yaml.MappingNode {
		c.report(line, false, "metadata must map strings to strings")
		return
	}
	for pair := range slices.Chunk(metadata.Content, 2) {
		if key, value := pair[0], pair[1]; value.Tag != "!!str" && value.Alias == nil {
			c.report(key.Line+c.offset, false, "metadata.%s must be a string; put it in quotes", key.Value)
		}
	}
}

var (
	link     = text.Pattern(`\]\(\s*(?:<([^>]+)>|((?:[^()\s]|\([^()\s]*\))+))[^)]*\)|^\s{0,3}\[[^^\]][^\]]*\]:\s+(\S+)\s*$`)
	codeSpan = text.Pattern("`+[^`]+`+")
	bundled  = text.Pattern("[`\\s](?:\\./)?((?:scripts|references|assets)/[\\w./-]*\\w\\.\\w+)[`\\s]")
)

// checkReferences finds links to files that are not there. A path in code may be only an
// example, so that is advice.
func (c *checker) checkReferences(body string, line int, exists func(string) bool) {
	fence := ""
	for row := range strings.Lines(body) {
		trimmed := strings.TrimSpace(row)
		marker := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]
		switch {
		case fence == "" && len(marker) >= 3:
			fence = marker
		case fence != "" && strings.HasPrefix(marker, fence) && marker == trimmed:
			fence = ""
		case fence == "":
			for _, m := range link().FindAllStringSubmatch(codeSpan().ReplaceAllString(row, ""), -1) {
				if target, local := localTarget(m[1] + m[2] + m[3]); local && !exists(target) {
					c.report(line, false, "the link to %s leads nowhere", target)
				}
			}
			for _, m := range bundled().FindAllStringSubmatch(strings.Join(codeSpan().FindAllString(row, -1), " "), -1) {
				if !exists(m[1]) {
					c.report(line, true, "%s is not one of the skill's files", m[1])
				}
			}
		}
		line++
	}
}

// localTarget returns the file that a link names, unless it is a URL, an anchor or a placeholder.
func localTarget(target string) (string, bool) {
	u, err := url.Parse(target)
	if err != nil {
		return "", false
	}
	return u.Path, u.Scheme == "" && u.Host == "" && u.Path != "" && !strings.ContainsAny(u.Path, "{}$*") && !strings.HasPrefix(u.Path, "/")
}
