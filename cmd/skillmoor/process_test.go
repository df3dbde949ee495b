package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// world is a home, a cache and a git server, for a test that a script cannot express.
type world struct {
	*testing.T
	dir    string
	server *fixtures.Server
	env    []string // beyond the usual
}

func newWorld(t *testing.T) world {
	t.Parallel()
	w := world{T: t, dir: t.TempDir()}
	var err error
	w.server, err = fixtures.Serve(w.dir, fixtures.Settings{Filters: true})
	w.check(err)
	t.Cleanup(w.server.Close)
	return w
}

func (w world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) path(parts ...string) string {
	return filepath.Join(append([]string{w.dir}, parts...)...)
}

func (w world) write(name, content string) {
	w.Helper()
	w.check(fixtures.WriteFile(w.path(name), []byte(content), false))
}

func (w world) read(parts ...string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(parts...))
	w.check(err)
	return string(data)
}

// publish commits a folder, and returns its URL.
func (w world) publish(name string, tags ...string) string {
	w.Helper()
	_, err := fixtures.Commit(w.path(name), tags...)
	w.check(err)
	return w.server.URL + "/" + name
}

// command returns skillmoor, ready to run in a project.
func (w world) command(project string, args ...string) *exec.Cmd {
	if err := os.MkdirAll(w.path(project), 0o755); err != nil {
		w.Error(err)
	}
	cmd := exec.Command("skillmoor", args...)
	cmd.Dir, cmd.Env = w.path(project), append(isolated(w.dir), w.env...)
	return cmd
}

func (w world) run(project string, args ...string) {
	w.Helper()
	if out, err := w.command(project, args...).CombinedOutput(); err != nil {
		w.Fatalf("skillmoor %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// outcome is the envelope, as a program that calls skillmoor reads it.
type outcome[T any] struct {
	OK       bool
	Data     T
	Warnings []fault.Warning
	Errors   []struct{ Code, Message string }
}

func ask[T any](w world, project string, args ...string) outcome[T] {
	w.Helper()
	out, _ := w.command(project, append(args, "--json")...).Output()
	var o outcome[T]
	w.check(json.Unmarshal(out, &o))
	return o
}

func TestExampleLockIsRealOutput(t *testing.T) {
	w := newWorld(t)
	w.check(fixtures.Providers(w.dir))
	w.write("project/team/house-style/SKILL.md", "Write plainly.\n")
	w.run("project", "add", w.server.URL+"/core", "--skill", "graph-review", "--skill", "release-notes")
	w.run("project", "add", w.server.URL+"/harbor", "./team/house-style")

	const example = "../../skills.lock.example"
	got := strings.ReplaceAll(w.read("project", lock.LockFile), w.server.URL, "https://git.example.com")
	if *update {
		w.check(os.WriteFile(example, []byte(got), 0o644))
	}
	if want, _ := os.ReadFile(example); got != string(want) {
		t.Errorf("%s is out of date (go test ./cmd/skillmoor -update rewrites it); the real lock is\n%s", example, got)
	}
}

// manySkills publishes a provider, in which every file holds the given text.
func (w world) manySkills(text string) string {
	for i := range 6 {
		for _, file := range []string{"SKILL.md", "a.md", "b.md", "deep/c.md", "deep/d.md"} {
			w.write(fmt.Sprintf("many/s%d/%s", i, file), fmt.Sprintln(text, i, file))
		}
	}
	return w.publish("many")
}

// installed returns the digest of each skill folder in a project.
func (w world) installed(project string) map[string]store.Digest {
	dirs, err := filepath.Glob(w.path(project, ".[ac]*", "skills", "s*"))
	w.check(err)
	digests := map[string]store.Digest{}
	for _, dir := range dirs {
		files, err := store.HashFolder(dir)
		w.check(err)
		digests[dir] = files.Digest()
	}
	return digests
}

func TestDeltasAndLargeFilesArriveByteForByte(t *testing.T) {
	w := newWorld(t)
	random := rand.NewChaCha8([32]byte{})
	for name, size := range map[string]int{"small": 5_000, "large": 3 << 20} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		for i := range 4 { // near copies, with their halves swapped, which git stores as deltas
			data = slices.Concat(data[size/2:], []byte{byte(i)}, data[:size/2])
			w.write(fmt.Sprintf("big/blobs/%s%d.bin", name, i), string(data))
		}
	}
	for i := range 300 { // enough to be asked for in several requests
		w.write(fmt.Sprintf("big/blobs/many/%d.md", i), fmt.Sprintln(strings.Repeat("shared text\n", 40), i))
	}
	w.write("big/blobs/SKILL.md", "Blobs.\n")
	url := w.publish("big")
	_, err := fixtures.Git(w.path("big"), "repack", "-adf")
	w.check(err)
	want, err := describeTree(w.path("big", "blobs"))
	w.check(err)

	for i, source := range []string{url, "file://" + filepath.ToSlash(w.path("big"))} {
		project := fmt.Sprint("project", i)
		w.run(project, "add", source, "--agent", "universal")
		if got, err := describeTree(w.path(project, ".agents/skills/blobs")); got != want {
			t.Errorf("from %s, the files differ (%v)", source, err)
		}
	}
}

func TestAnEditToTheManifestDuringAFetchIsNotLost(t *testing.T) {
	w := newWorld(t)
	url := w.manySkills("text")
	w.run("project", "init")
	edited := w.read("project", lock.ManifestFile) + "# Saved meanwhile.\n"
	w.server.Set(fixtures.Settings{Intercept: func(rw http.ResponseWriter, r *http.Request, git http.Handler) {
		if err := os.WriteFile(w.path("project", lock.ManifestFile), []byte(edited), 0o644); err != nil {
			t.Error(err)
		}
		git.ServeHTTP(rw, r)
	}})
	added := ask[struct{}](w, "project", "add", url, "--all")
	if added.OK || w.read("project", lock.ManifestFile) != edited || len(w.installed("project")) > 0 {
		t.Errorf("got %+v, and the manifest\n%s", added, w.read("project", lock.ManifestFile))
	}
}
