//go:build hosts

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillmoor/skillmoor/fixtures"
)

// TestHosts runs the scripts that need real servers and other people's programs. make test-hosts prepares them.
func TestHosts(t *testing.T) {
	w := world{T: t}
	dir, err := os.MkdirTemp("", "skillmoor-hosts-") // unlike t.TempDir, it can be opened to Gitea's account
	w.check(err)
	t.Cleanup(func() { w.check(os.RemoveAll(dir)) })
	w.check(os.Chmod(dir, 0o755))

	gitea, err := fixtures.ServeGitea(filepath.Join(dir, "gitea"))
	w.check(err)
	t.Cleanup(gitea.Close)
	sshd, err := fixtures.ServeSSH(filepath.Join(dir, "ssh"), true)
	w.check(err)
	t.Cleanup(sshd.Close)
	root, err := filepath.Abs("../..")
	w.check(err)
	goDirs, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
	w.check(err)
	modules, builds, _ := strings.Cut(strings.TrimSpace(string(goDirs)), "\n")

	testscript.Run(t, scripts("testdata/hosts",
		"GITEA=http://"+gitea.Host, "GITEA_HOST="+gitea.Host, "GITEA_SSH_PORT="+gitea.SSHPort, "TOKEN="+gitea.Token, "PASSWORD="+fixtures.GiteaPassword,
		"PUSH=http://"+fixtures.GiteaUser+":"+gitea.Token+"@"+gitea.Host+"/"+fixtures.GiteaUser,
		"SSH_CONFIG="+sshd.Config, "SSH_KEY="+sshd.Key,
		"ROOT="+root, "PEERS="+filepath.Join(root, "bin/peers/node_modules/.bin"), "DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1",
		"MODULES="+modules, "GOCACHE="+builds))
}
