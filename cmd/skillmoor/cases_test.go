package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/store"
)

// oddity is a small repository with something odd that real ones have, and its right reading.
type oddity struct {
	Files, Symlinks map[string]string
	Executable      []string
	Expected        struct {
		Skills   []map[string]json.RawMessage
		Skipped  []struct{ Path, Reason string }
		Warnings []string
	}
}

type listing struct {
	Skills  []map[string]json.RawMessage
	Skipped []struct{ Path, Code, Reason string }
}

func TestOddRepositoriesAreReadAndInstalledRight(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/cases.json")
	var oddities map[string]oddity
	if err := cmp.Or(err, json.Unmarshal(data, &oddities)); err != nil {
		t.Fatal(err)
	}
	for name, o := range oddities {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for file, content := range o.Files {
				w.check(fixtures.WriteFile(w.path("odd", file), []byte(content), slices.Contains(o.Executable, file)))
			}
			for link, target := range o.Symlinks {
				w.check(os.MkdirAll(w.path("odd", path.Dir(link)), 0o755))
				w.check(os.Symlink(target, w.path("odd", link)))
			}
			url := w.publish("odd")
			for _, source := range []string{url, w.path("odd")} {
				o.checkListing(w, ask[listing](w, "project", "add", source, "--list"))
			}
			for _, s := range o.Expected.Skills {
				o.checkInstall(w, url, s)
			}
		})
	}
}

func decode[T any](w world, raw json.RawMessage) (value T) {
	w.Helper()
	w.check(json.Unmarshal(raw, &value))
	return value
}

func (o oddity) checkListing(w world, got outcome[listing]) {
	if !got.OK || len(got.Data.Skills) != len(o.Expected.Skills) || len(got.Data.Skipped) != len(o.Expected.Skipped) {
		w.Fatalf("got %+v", got)
	}
	for i, want := range o.Expected.Skills {
		for key, value := range want {
			if key != "files" && key != "executable" && !reflect.DeepEqual(decode[any](w, got.Data.Skills[i][key]), decode[any](w, value)) {
				w.Errorf("skill %d has %s = %s, want %s", i, key, got.Data.Skills[i][key], value)
			}
		}
	}
	for i, want := range o.Expected.Skipped {
		if skipped := got.Data.Skipped[i]; skipped.Path != want.Path || skipped.Code != want.Reason || skipped.Reason == "" {
			w.Errorf("skipped %+v, want %+v", skipped, want)
		}
	}
	var codes []string
	for _, warning := range got.Warnings {
		codes = append(codes, warning.Code)
	}
	if codes = slices.Compact(codes); !slices.Equal(codes, o.Expected.Warnings) {
		w.Errorf("warnings %v, want %v", codes, o.Expected.Warnings)
	}
}

// checkInstall adds one skill by its path, and compares the folder with upstream's.
func (o oddity) checkInstall(w world, url string, s map[string]json.RawMessage) {
	dir, name := decode[string](w, s["path"]), decode[string](w, s["name"])
	project := "for-" + strings.ReplaceAll(dir, "/", "-")
	added := ask[struct{}](w, project, "add", url, "--skill", "./"+dir, "--agent", "universal")

	upstream, err := store.HashFolder(w.path("odd", dir))
	w.check(err)
	var want store.Listing
	for _, f := range upstream {
		if strings.HasPrefix(f.Path, ".git/") {
			continue
		}
		content := w.read("odd", dir, f.Path) // through any symlink
		if strings.HasPrefix(content, "version https://git-lfs") {
			if added.OK || !strings.Contains(added.Errors[0].Message, f.Path) {
				w.Errorf("adding an LFS pointer gave %+v", added)
			}
			return
		}
		f.Sum, err = store.HashCopy(strings.NewReader(content))
		w.check(err)
		f.Path = strings.Replace(f.Path, "skill.md", "SKILL.md", 1)
		want = append(want, f)
	}
	got, err := store.HashFolder(filepath.Join(w.path(project), ".agents/skills", name))
	if err != nil || got.Digest() != want.Digest() {
		w.Errorf("%s is installed as %v, want %v (%v, %v)", dir, got, want, err, added.Errors)
	}
	if s["files"] != nil && (len(got) != len(decode[[]string](w, s["files"])) || !slices.Equal(got.Executables(), decode[[]string](w, s["executable"]))) {
		w.Errorf("%s is installed as %v", dir, got)
	}
	w.run(project, "verify", "--online")
}
