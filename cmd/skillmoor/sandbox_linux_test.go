package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skillmoor/skillmoor/fixtures"
)

// Root's tests run again as nobody, since a user namespace treats the two differently.
func TestTheSandboxHoldsForAnOrdinaryUserToo(t *testing.T) {
	if t.Parallel(); os.Getuid() != 0 || !canConfine() {
		t.Skip("this is an ordinary user already, or nothing can be confined here")
	}
	w := world{T: t}
	var err error
	w.dir, err = os.MkdirTemp("", "skillmoor-nobody-")
	w.check(err)
	t.Cleanup(func() { w.check(os.RemoveAll(w.dir)) })
	self, err := os.ReadFile("/proc/self/exe")
	w.check(err)
	w.check(fixtures.WriteFile(w.path("tests"), self, true))
	w.check(os.CopyFS(w.path("testdata"), os.DirFS("testdata")))
	w.check(os.Chmod(w.dir, 0o755))

	const nobody = 65534
	cmd := exec.Command(filepath.Join(w.dir, "tests"), "-test.run", "TestScripts/sandbox", "-test.v")
	cmd.Dir, cmd.Env = w.dir, []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestScripts/sandbox_run") {
		t.Errorf("%v\n%s", err, out)
	}
}
