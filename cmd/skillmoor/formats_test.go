package main

import (
	"os"
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/lock"
)

// Never change the files in fixtures/formats to make this pass: users have such files.
func TestFilesOfFormat1OpenWhole(t *testing.T) {
	w := newWorld(t)
	const stored = "../../fixtures/formats/1"
	w.check(os.CopyFS(w.path("project"), os.DirFS(stored)))
	w.check(os.Rename(w.path("project/provider"), w.path("provider")))
	manifest, pins := w.read("project", lock.ManifestFile), w.read("project", lock.LockFile)
	says := func(project, command string, wants ...string) {
		t.Helper()
		out, _ := w.command(project, append(strings.Fields(command), "--jsonl")...).Output()
		for _, want := range wants {
			if !strings.Contains(string(out), want) {
				t.Errorf("%s lacks %s: %s", command, want, out)
			}
		}
	}

	for _, command := range []string{"bundle install --bundle bundle.tar.gz", "install --frozen", "verify", "lock"} {
		w.run("project", append(strings.Fields(command), "--offline")...)
	}
	if w.read("project", lock.ManifestFile) != manifest || w.read("project", lock.LockFile) != pins {
		t.Error("the project's files were rewritten")
	}
	says("project", "list", `"name":"graph-base"`, `"name":"house-style"`, `"requirement":"rev:9929988`, `"state":"inactive"`)
	says("project", "provider list", `"layer":2`)
	says("project", "audit graph-base --offline", `"trust":"approved"`)
	says("project", "sandbox check graph-review --write reports/a --read src/a.pem", `write:reports/**, by skills.toml`, `read:**/*.pem, by the policy`)

	w.run("provider", "validate", ".")
	w.publish("provider", "report-v1.0.0")
	w.write("provider/report/more.md", "More.\n")
	w.run("user", "provider", "add", "p", w.publish("provider", "report-v1.1.0"))
	says("user", "resolve p:report", `Leaks file names.`, `"winner":{"label":"1.1.0`)
	says("user", "info p:summary", `"kind":"workflow"`, `"network:api.example.com"`, `"hosts":{"skillmoor":">=0.1"}`, `"response_style":"brief"`)
}
