package lock

import (
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/internal/fault"
)

const provider = "[providers]\np = \"https://git.example.com/p\"\n"

func TestEditChangesOnlyItsOwnLines(t *testing.T) {
	set := func(m *Manifest) { m.Skills["b"] = Request{Ref: Ref{Provider: "p", Skill: "b"}} }
	remove := func(m *Manifest) { delete(m.Skills, "b") }
	for name, c := range map[string]struct {
		before string
		change func(*Manifest)
		after  string
	}{
		"no final newline":     {"[skills]\na = \"p:a\"", set, "[skills]\na = \"p:a\"\nb = \"p:b\"\n"},
		"no table":             {"", set, "\n[skills]\nb = \"p:b\"\n"},
		"a table of its own":   {"[skills.a]\nref = \"p:a\"\n", set, "[skills.a]\nref = \"p:a\"\n\n[skills]\nb = \"p:b\"\n"},
		"dotted keys":          {"[skills]\nb.ref = \"p:b\"\nb.branch = \"x\"\nc = \"p:c\"\n", set, "[skills]\nb = \"p:b\"\nc = \"p:c\"\n"},
		"a hash in a string":   {"[skills]\n  b = \"p:x#y\" # why\n", set, "[skills]\n  b = \"p:b\" # why\n"},
		"a quoted key":         {"[skills]\n'b' = \"p:b\"\n\"c\" = \"p:c\"\n", remove, "[skills]\n\"c\" = \"p:c\"\n"},
		"a value over lines":   {"[skills.b]\nref = \"p:b\"\nagents = [\n  \"codex\", # [x]\n]\n[skills.c]\nref = \"p:c\"\n", remove, "[skills.c]\nref = \"p:c\"\n"},
		"a header in a string": {"[skills]\na = { ref = \"p:a\", branch = '''\n[skills.b]''' }\nb = \"p:b\"\n", remove, "[skills]\na = { ref = \"p:a\", branch = '''\n[skills.b]''' }\n"},
	} {
		m, err := ParseManifest([]byte(provider+c.before), "")
		if err == nil {
			m, err = m.Edit(c.change)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := strings.TrimPrefix(string(m.Bytes()), provider); got != c.after {
			t.Errorf("%s: got %q, want %q", name, got, c.after)
		}
	}
}

func TestEditRefusesALayoutItCannotKeep(t *testing.T) {
	m, err := ParseManifest([]byte("skills = { a = \"p:a\", b = \"p:b\" }\n"+provider), "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.Edit(func(m *Manifest) { delete(m.Skills, "b") }); !fault.Is(err, fault.ProjectInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestRefsReadBackAsTheyAreWritten(t *testing.T) {
	for text, want := range map[string]string{
		"p:a@^1.2": "p:a@^1.2", "a@*": "a", "p:./saw": "p:./saw", "p:saw/": "p:./saw", "p:.": "p:.", "p:./a/../b/c": "p:b/c",
		"p:packages/@team/lint@1": "p:packages/@team/lint@1", "p:skills/a@b/": "p:skills/a@b/",
		"p:": "", "p:..": "", "p:/etc": "", `p:a\b`: "", "p:a@": "", "p:a@one": "", "p q:a": "",
	} {
		if ref, err := ParseRef(text); ref.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q (%v), want %q", text, ref, err, want)
		}
	}
}
