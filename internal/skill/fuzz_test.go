package skill

import (
	"strings"
	"testing"
)

func FuzzFrontmatter(f *testing.F) {
	for _, seed := range []string{
		"Text.", "---\nname: a\ndescription: Use when: x\nmetadata:\n\tversion: 1.10\n---\nBody", "\n---  \na: &x [*x]\n<<: *x\n---",
		"---\ntitle: A b\ncompetence: urn:a:b\npromoted_from: [c]\n---\nText.\n", "---\nallowed-tools: Bash(git:*) Read\nhooks: {}\n---\n!`id`",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		doc, problem := splitFrontmatter(content)
		if problem != nil {
			return
		}
		if lines := strings.SplitAfter(content, "\n"); !strings.HasSuffix(content, doc.body) || doc.line > 0 && !strings.HasPrefix(strings.Join(lines[doc.line-1:], ""), doc.frontmatter) {
			t.Errorf("%q is split as %+v", content, doc)
		}
		if fields, problem := parseFrontmatter(doc); problem == nil {
			if name := LegalName(fields.node.get("name").text()); LegalName(name) != name || strings.ContainsAny(name, `/\.`) {
				t.Errorf("its name is %q", name)
			}
		}
		if _, err := ReadLesson("a.md", []byte(content)); CheckLesson("a.md", []byte(content)) == nil && err != nil {
			t.Errorf("a valid lesson cannot be read: %v", err)
		}
	})
}
