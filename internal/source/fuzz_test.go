package source

import (
	"strings"
	"testing"
	"unicode"
)

// What is stored of a source has no password, cannot become an option of ssh, and reads back as the same repository.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		"owner/repo/skills/a", "https://me:pw@git.example.com:8443/a/b.git", "git@host:a/b.git", "ssh://git@host:22/~/a", "file:///srv/a",
		"https://github.com/a/b/tree/main/skills/c", "https://gitlab.com/a/b/-/blob/v1/c/SKILL.md", "https://dev.azure.com/o/p/_git/r?path=/a&version=GBmain",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text, "/project")
		if err != nil || s.IsLocal() {
			return
		}
		if again, err := Parse(s.URL, "/project"); err != nil || !again.Same(s) || HasLogin(s.URL) || strings.ContainsFunc(s.URL, unicode.IsControl) {
			t.Errorf("%q is stored as %q, which reads back as %q (%v)", text, s.URL, again.URL, err)
		}
		if s.Scheme != SSH {
			return
		}
		if destination, port, path := s.SSH(); strings.HasPrefix(destination, "-") || strings.Trim(port, "0123456789") != "" || strings.HasPrefix(path, "-") {
			t.Errorf("%q gives ssh %q, %q and %q", text, destination, port, path)
		}
	})
}
