package gitignore

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/fixtures"
)

func TestRulesAgreeWithGit(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	files := []string{"a/tracked.log"}
	check(fixtures.WriteFile(filepath.Join(dir, files[0]), nil, false))
	_, err := fixtures.Commit(dir)
	check(err)
	for _, folder := range []string{"", "a/", "b/", "a/b/", "a/a/b/"} {
		for _, name := range []string{"x.log", "keep.log", ".env", "{c}", "#d"} {
			files = append(files, folder+name)
			check(fixtures.WriteFile(filepath.Join(dir, folder+name), nil, false))
		}
	}
	patterns := []string{"*.log", "keep.log", "a", "a/", "/a", "b/", "a/*", "a/**", "**/b", "a/**/x.log", "*", "*/", ".env ", "[!k]*.log", "{c}", `\#d`, "#d", "/x.log", "a/b", "?.log"}

	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		var written []string
		for _, file := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			rules := ""
			for range random.IntN(4) {
				rules += []string{"", "", "!"}[random.IntN(3)] + patterns[random.IntN(len(patterns))] + "\n"
			}
			written = append(written, rules)
			check(os.WriteFile(filepath.Join(dir, file), []byte(rules), 0o644))
		}
		kept, err := fixtures.Git(dir, "ls-files", "--cached", "--others", "--exclude-standard")
		check(err)
		rules := For(dir)
		for _, name := range files {
			if want := !slices.Contains(strings.Split(kept, "\n"), name); rules.Ignored(name, false, ".") != want {
				t.Fatalf("with %q, git's answer to whether it ignores %s is %v", written, name, want)
			}
		}
	}
}
