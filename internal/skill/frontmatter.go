package skill

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/text"
)

// document is a Markdown file split in two.
type document struct {
	frontmatter string
	line        int // where the frontmatter's text starts, or 0 if there is none
	body        string
}

func splitFrontmatter(content string) (document, *Problem) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
	trimmed := strings.TrimLeft(content, " \t\n")
	first, rest, _ := strings.Cut(trimmed, "\n")
	if !isFence(first) {
		return document{body: content}, nil
	}
	opened := 1 + strings.Count(content[:len(content)-len(trimmed)], "\n")
	length := 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			if length > maxFrontmatter {
				return document{}, &Problem{Code: TooLarge, Line: opened, Cause: "the frontmatter is larger than the limit of 256 KiB"}
			}
			return document{frontmatter: rest[:length], line: opened + 1, body: rest[length+len(line):]}, nil
		}
		length += len(line)
	}
	return document{}, &Problem{Code: "unclosed-frontmatter", Line: opened, Cause: "the frontmatter is never closed with ---"}
}

// frontmatter is the parsed fields, and the lines where YAML's rules had to give way.
type frontmatter struct {
	node      node
	recovered []int
}

var keyLine = text.Pattern(`^( *)["']?(\w[\w.-]*)["']?[ \t]*:(.*)`)

// parseFrontmatter reads YAML. Where that fails it reads each key alone, so that one
// unquoted colon costs only the structure of its own value.
func parseFrontmatter(doc document) (frontmatter, *Problem) {
	if mapping, ok := parseMapping(doc.frontmatter); ok {
		return frontmatter{node: mapping}, nil
	}
	var f frontmatter
	f.node = f.recoverMapping(strings.Split(strings.ReplaceAll(doc.frontmatter, "\n\t", "\n  "), "\n"), doc.line, 0)
	if len(f.node.Content) == 0 {
		return f, &Problem{Code: "invalid-frontmatter", Line: doc.line, Cause: "the frontmatter is not a list of key: value lines"}
	}
	if len(f.recovered) == 0 {
		f.recovered = []int{doc.line}
	}
	return f, nil
}

func parseMapping(text string) (node, bool) {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) != nil {
		return node{}, false
	}
	if len(doc.Content) == 0 {
		return node{}, true
	}
	return node{doc.Content[0]}, doc.Content[0].Kind == yaml.MappingNode
}

// recoverMapping reads lines as keys, each with the lines below it up to the next key
// that is indented no deeper than the first.
func (f *frontmatter) recoverMapping(lines []string, firstLine, depth int) node {
	var starts []int
	indent := 0
	for i, line := range lines {
		if m := keyLine().FindStringSubmatch(line); m != nil && (starts == nil || len(m[1]) <= indent) {
			starts, indent = append(starts, i), len(m[1])
		}
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for i, start := range starts {
		end := len(lines)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		mapping.Content = append(mapping.Content, f.recoverField(lines[start:end], firstLine+start, depth)...)
	}
	return node{mapping}
}

// recoverField returns the key and value of one field.
func (f *frontmatter) recoverField(lines []string, firstLine, depth int) []*yaml.Node {
	const deepest = 4
	if field, ok := parseMapping(strings.Join(lines, "\n")); ok {
		return field.Content
	}
	m := keyLine().FindStringSubmatch(lines[0])
	key, rest := &yaml.Node{Kind: yaml.ScalarNode, Value: m[2]}, strings.TrimSpace(m[3])
	if rest == "" && len(lines) > 1 && keyLine().MatchString(lines[1]) && depth < deepest && key.Value != "description" {
		return []*yaml.Node{key, f.recoverMapping(lines[1:], firstLine+1, depth+1).Node}
	}
	f.recovered = append(f.recovered, firstLine)
	if strings.Trim(rest, "|>+-") == "" {
		rest = ""
	}
	value := strings.Join(strings.Fields(rest+" "+strings.Join(lines[1:], " ")), " ")
	if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `"'`) {
		value = value[1 : len(value)-1]
	}
	return []*yaml.Node{key, {Kind: yaml.ScalarNode, Value: value}}
}

// node reads YAML by what it says rather than by its type: version: 1.10 is "1.10", and
// a list where text belongs is its items. The zero node is an absent value.
type node struct{ *yaml.Node }

// all returns the values of a key in a mapping.
func (n node) all(key string) []node {
	var values []node
	seen := map[*yaml.Node]bool{}
	var visit func(*yaml.Node)
	visit = func(mapping *yaml.Node) {
		if mapping == nil || seen[mapping] {
			return
		}
		seen[mapping] = true
		visit(mapping.Alias)
		for i, child := range mapping.Content {
			switch isValue := mapping.Kind == yaml.MappingNode && i%2 == 1; {
			case mapping.Kind == yaml.SequenceNode, isValue && mapping.Content[i-1].Value == "<<":
				visit(child)
			case isValue && strings.EqualFold(mapping.Content[i-1].Value, key):
				values = append(values, node{child})
			}
		}
	}
	visit(n.Node)
	return values
}

// get returns the last value of a key in a mapping.
func (n node) get(key string) node {
	if values := n.all(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return node{}
}

// scalars returns every scalar within n. Each is visited once, however often it is aliased.
func (n node) scalars() []string {
	var values []string
	seen := map[*yaml.Node]bool{}
	var visit func(*yaml.Node)
	visit = func(n *yaml.Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		if value := strings.TrimSpace(n.Value); n.Kind == yaml.ScalarNode && n.Tag != "!!null" && value != "" {
			values = append(values, value)
		}
		visit(n.Alias)
		for _, child := range n.Content {
			visit(child)
		}
	}
	visit(n.Node)
	return values
}

func (n node) text() string { return strings.Join(n.scalars(), ", ") }

// words reads a list, or text with commas.
func (n node) words() []string {
	var words []string
	for word := range strings.SplitSeq(n.text(), ",") {
		if word = strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}
