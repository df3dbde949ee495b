//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/fixtures"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

// contents returns each file and folder below one, with its mode.
func contents(dir string) map[string]string {
	files := map[string]string{}
	_ = filepath.Walk(dir, func(path string, info os.FileInfo, _ error) error {
		if data, _ := os.ReadFile(path); info.Mode().IsRegular() || info.IsDir() {
			files[path] = fmt.Sprint(info.Mode(), string(data))
		}
		return nil
	})
	return files
}

// Each file holds its own path, so whatever the script prints shows what it read, by whichever way.
func TestRunNeverPermitsWhatCheckDenies(t *testing.T) {
	if _, err := Probe(); err != nil && os.Getenv("SKILLMOOR_MUST_CONFINE") == "" {
		t.Skip(err)
	}
	folders, names := strings.Fields("a b a b secrets .git .claude"), strings.Fields("x.md y.md z.txt .env config.local.toml skills.toml")
	patterns := strings.Fields("** . a a/** b/ a/b/** *.md **/*.md a/*.txt a/*/y.md */** {a,b}/x.md b/z.txt A/B a/.env secrets/** link/** ../outside ../**")
	reads, writes := 0, 0
	for seed := range uint64(60) {
		random, top := rand.New(rand.NewPCG(seed, 7)), t.TempDir()
		some := func(from []string, most int) (picked []string) {
			for range random.IntN(most + 1) {
				picked = append(picked, from[random.IntN(len(from))])
			}
			return picked
		}
		project, paths := filepath.Join(top, "project"), []string{"../outside/x.md", "link/x.md", "a/link.md"}
		errs := []error{os.MkdirAll(project+"/a", 0o755), fixtures.WriteFile(top+"/outside/x.md", []byte(top+"/outside/x.md\n"), false)}
		for i := range 30 {
			path := filepath.Join(append(some(folders, 2), names[random.IntN(len(names))])...)
			if paths = append(paths, path); i%3 > 0 {
				errs = append(errs, fixtures.WriteFile(filepath.Join(project, path), []byte(filepath.Join(project, path)+"\n"), false))
			}
		}
		errs = append(errs, os.Symlink([]string{"../outside", "b", "secrets"}[seed%3], project+"/link"), os.Symlink("../"+paths[4], project+"/a/link.md"))
		setting := Setting{
			Project: project, Denials: []Denial{{Read: some(patterns[4:14], 1), Write: some(patterns[4:14], 1)}},
			Grants: []Grant{{Permissions: Permissions{Read: some(patterns, 3), Write: some(patterns, 3)}, Declared: seed%2 == 0}},
		}
		rules, err := New(setting)
		out, outErr := os.Create(filepath.Join(t.TempDir(), "out"))
		if err := errors.Join(append(errs, err, outErr)...); err != nil {
			t.Fatal(err)
		}
		script := "exec 2>/dev/null\n"
		for _, path := range paths {
			other := paths[random.IntN(len(paths))]
			script += fmt.Sprintf("cat %s; mkdir -p %s; %s\n", path, filepath.Dir(path), []string{
				"echo new >> " + path, "chmod 600 " + path, "rm " + path, "mv " + path + " " + other, "ln " + path + " " + other, "mv " + filepath.Dir(path) + " b/a", "cat <> " + path,
				"chmod 700 " + filepath.Dir(path), "chmod 600 /dev/stdin < " + path,
			}[random.IntN(9)])
		}
		before, cell := contents(top), Open(Streams{os.Stdin, out, os.Stderr})
		if _, err := cell.Run(rules, Command{Args: []string{"sh", "-c", script + "cat " + strings.Join(paths, " ")}}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		cell.Close()

		printed, _ := os.ReadFile(out.Name())
		for _, path := range strings.Fields(string(printed)) {
			if reads++; path != "new" && !rules.Read(path).Allowed {
				t.Errorf("seed %d: %s was read under %+v", seed, path, setting)
			}
		}
		after := contents(top)
		for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
			if before[path] == after[path] || before[path] == "" && strings.HasPrefix(after[path], "d") && rules.paths.leadsToWriting(path) {
				continue
			} else if writes++; !rules.Write(path).Allowed {
				t.Errorf("seed %d: %s went from %q to %q under %+v", seed, path, before[path], after[path], setting)
			}
		}
	}
	if t.Log(reads, "reads and", writes, "changes"); reads < 60 || writes < 60 {
		t.Error("too little was permitted to show anything")
	}
}
