package source

import (
	"strings"
	"testing"
)

func TestSourcesAsPeopleWriteThem(t *testing.T) {
	type parsed struct{ url, browsed, within string }
	const github = "https://github.com/o/r"
	for text, want := range map[string]parsed{
		"o/r":                                                      {github, "", ""},
		"o/r/skills/pdf/":                                          {github, "", "skills/pdf"},
		"github.com/o/r":                                           {github, "", ""},
		" " + github + "/?tab=readme#top ":                         {github, "", ""},
		github + "/tree/main/skills/pdf":                           {github, "main/skills/pdf", ""},
		github + "/blob/a/b/my%20skill/SKILL.md":                   {github, "a/b/my skill", ""},
		"https://gitlab.com/g/sub/r/-/tree/v1/x":                   {"https://gitlab.com/g/sub/r", "v1/x", ""},
		"https://gitlab.com/g/sub/r":                               {"https://gitlab.com/g/sub/r", "", ""},
		"https://h.example/o/r/src/branch/main/x":                  {"https://h.example/o/r", "main/x", ""},
		"https://bitbucket.org/o/r/src/main/x/":                    {"https://bitbucket.org/o/r", "main/x", ""},
		"https://o@dev.azure.com/o/p/_git/r?path=/x&version=GBdev": {"https://dev.azure.com/o/p/_git/r", "dev/x", ""},
		"git@h.example:o/r.git":                                    {"git@h.example:o/r.git", "", ""},
		"ssh://git:secret@h.example:2222/o/r":                      {"ssh://git@h.example:2222/o/r", "", ""},
	} {
		if s, err := Parse(text, ""); err != nil || (parsed{s.URL, s.Browsed, s.Within}) != want {
			t.Errorf("%s gave %+v (%v), want %+v", text, s, err, want)
		}
	}
}

func TestBadSourcesAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, text := range []string{
		"", "-oProxyCommand=x:y", "ssh://-oProxyCommand=x/y", "ftp://u:secret@h/r", "https://u:secret%zz@h/r", "https://u:1/secret@h/r",
		"u:secret@h.example/r", "https:///r?token=secret", "file://relative/r", "https://h/a\nb",
	} {
		if _, err := Parse(text, ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestSourcesAreComparedByHostAndPath(t *testing.T) {
	groups := [][]string{
		{"o/r", "https://GitHub.com/O/R.git", "git@github.com:o/r.git", "ssh://git@github.com:22/o/r"},
		{"https://h.example/o/r", "https://h.example:443/o/r/", "ssh://git@h.example:2222/o/r.git"},
		{"https://h.example/o/R"},
		{"http://127.0.0.1:1/r"},
		{"http://127.0.0.1:2/r"},
		{"https://dev.azure.com/o/p/_git/r", "git@ssh.dev.azure.com:v3/o/p/r"},
	}
	for i, group := range groups {
		for j, others := range groups {
			for _, text := range group {
				a, _ := Parse(text, "")
				if b, _ := Parse(others[0], ""); a.Same(b) != (i == j) {
					t.Errorf("%s and %s: Same is %v", text, others[0], i != j)
				}
			}
		}
	}
}
