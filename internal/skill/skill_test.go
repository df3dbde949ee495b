package skill

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, content string) *Skill {
	t.Helper()
	s, err := Read("folder", map[string][]byte{Markdown: []byte(content)})
	if err != nil {
		t.Fatalf("%q: %v", content, err)
	}
	return s
}

func TestDescriptionsAsAuthorsWriteThem(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff---\r\ndescription: Text.\r\n---\r\n":                    "Text.",
		"\xff\xfeT\x00\xe9\x00":                                         "Té",
		"\n\n--- \ndescription: Text.\n---":                             "Text.",
		"---\ndescription: >\n  Two\n  lines.\n---\n":                   "Two lines.",
		"---\ndescription: Use when: this\n  and: that\nname: x\n---\n": "Use when: this and: that",
		"---\ndescription: \"Say \"hi\" twice\"\n---\n":                 `Say "hi" twice`,
		"---\ndescription: `code` first\n---\n":                         "`code` first",
		"---\ndescription: **Bold** first\n---\n":                       "**Bold** first",
		"---\ndescription: [TODO] fill in\n---\n":                       "[TODO] fill in",
		"---\ndescription: First.\ndescription: Last.\n---\n":           "Last.",
		"---\nargument-hint: [a] [b]\ndescription: 'It''s.'\n---\n":     "It's.",
		"---\nDescription: Caf\xe9\n---\n":                              "Caf\uFFFD",
		"---\n---\nTitle\n=====\n\n<!-- a\nb -->\nOne\ntwo.\n\nMore.":   "One two.",
	} {
		if got := read(t, content).Description; got != want {
			t.Errorf("%q gave %q, want %q", content, got, want)
		}
	}
}

func TestNoSpellingHidesAGrant(t *testing.T) {
	want := []string{"tool:Bash(git add, commit:*)", "tool:Read"}
	for _, fields := range []string{
		"allowed-tools: Read,Bash(git add, commit:*)",
		`allowed-tools: ["Read", "Bash(git add, commit:*)"]`,
		"description: a: b\nallowed-tools:\n\t- Read\n\t- Bash(git add, commit:*)",
		"allowed-tools: Read\nallowed-tools: Bash(git add, commit:*)",
		"x: &t Read Bash(git add, commit:*)\nallowed-tools: *t",
		"x: &m {allowed-tools: \"Read Bash(git add, commit:*)\"}\n<<: *m",
	} {
		if got := read(t, "---\n"+fields+"\n---\n").Grants(nil); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", fields, got)
		}
	}
}

func TestBrokenYAMLKeepsTheStructureAroundIt(t *testing.T) {
	s := read(t, "---\nmetadata:\n  note: a: b\n  version: 1.10\n  internal: true\n---\n")
	if s.Version != "1.10" || !s.Internal {
		t.Errorf("got %+v", s)
	}
}

func TestAliasesAreNotExpandedWithoutBound(t *testing.T) {
	fields := "a: &a [x, x]\n"
	for previous := 'a'; previous < 'z'; previous++ {
		fields += string(previous+1) + ": &" + string(previous+1) + " [" + strings.Repeat("*"+string(previous)+", ", 9) + "]\n"
	}
	if got := read(t, "---\n"+fields+"description: *z\n---\n").Description; got != "x, x" {
		t.Errorf("got %q", got)
	}
}

func TestFrontmatterLimit(t *testing.T) {
	withFrontmatter := func(size int) string { return "---\nx: " + strings.Repeat("y", size-4) + "\n---\n" }
	read(t, withFrontmatter(maxFrontmatter))
	_, err := Read("x", map[string][]byte{Markdown: []byte(withFrontmatter(maxFrontmatter + 1))})
	if problem, ok := errors.AsType[*Problem](err); !ok || problem.Code != TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestLegalNames(t *testing.T) {
	for name, want := range map[string]string{
		"Café  Menu!": "cafe-menu", "../../x": "x", "a--b": "a-b", "-": "", "": "", "周报 生成": "周报-生成", "ＡＢ": "ab",
		strings.Repeat("a", 63) + " b": strings.Repeat("a", 63),
	} {
		if got := LegalName(name); got != want || LegalName(got) != got {
			t.Errorf("%q gave %q, want %q", name, got, want)
		}
	}
}
