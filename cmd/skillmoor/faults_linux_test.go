package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// mayMount reports whether the test can mount things. If not, it has run the test again where that can.
func mayMount(t *testing.T) bool {
	const inside = "SKILLMOOR_TEST_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	if t.Parallel(); !canConfine() {
		t.Skip("this needs user namespaces")
	}
	cmd := exec.Command("/proc/self/exe", "-test.run", "^"+t.Name()+"$", "-test.v", "-test.timeout=0", fmt.Sprint("-long=", *long), fmt.Sprint("-seed=", *faultSeed))
	cmd.Env = append(os.Environ(), inside+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, Unshareflags: unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if t.Log(strings.TrimSpace(string(out))); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Error(err)
	}
	return false
}

// disk makes a folder a file system of its own.
func (tr *trial) disk(dir string) {
	tr.check(unix.Mount("tmpfs", tr.path(dir), "tmpfs", 0, roomy))
	tr.Cleanup(func() { tr.check(unix.Unmount(tr.path(dir), unix.MNT_DETACH)) })
}

const roomy = "size=64m,nr_inodes=10000"

func (tr *trial) remount(dir string, flags uintptr, options string) {
	tr.Helper()
	tr.check(unix.Mount("", tr.path(dir), "", unix.MS_REMOUNT|flags, options))
}

func TestFaultAFullDiskGivesAllOrNothing(t *testing.T) {
	if !mayMount(t) {
		return
	}
	tr := newTrial(t)
	tr.disk("project")
	tr.disk("cache")
	total, failed := rounds(16, 600), 0
	for range total {
		j := tr.next()
		full, most := "project", 90 // about the blocks, or the files, that a job needs
		if tr.IntN(3) == 0 {
			full, most = "cache", 12
		}
		var disk unix.Statfs_t
		tr.check(unix.Statfs(tr.path(full), &disk))
		limit := fmt.Sprint("nr_blocks=", max(disk.Blocks-disk.Bfree+uint64(tr.IntN(most)), 1))
		if tr.IntN(2) == 0 {
			limit = fmt.Sprint("nr_inodes=", disk.Files-disk.Ffree+uint64(tr.IntN(most*5/4)))
		}
		tr.remount(full, 0, limit)
		if tr.allOrNothing(j, "with "+limit+" for the "+full, fault.IOFailed) {
			failed++
		}
		tr.remount(full, 0, roomy)
		tr.finish(j)
	}
	if t.Logf("%d commands, of which %d ran out of space", total, failed); failed == 0 {
		t.Error("the disk was never full")
	}
}

func TestFaultAReadOnlyCacheServesWhatItHas(t *testing.T) {
	if !mayMount(t) {
		return
	}
	tr := newTrial(t)
	tr.copy("cache", "sound")
	tr.disk("cache")
	for _, warm := range []bool{true, false} {
		if tr.empty("cache"); warm {
			tr.copy("sound", "cache")
		}
		tr.remount("cache", unix.MS_RDONLY, "")
		for _, j := range tr.jobs {
			tr.copy("start/"+j.name, "project")
			if failed := tr.allOrNothing(j, "with a read-only cache", fault.IOFailed); failed && warm {
				t.Errorf("the job %s failed, though the cache has all that it needs", j.name)
			}
		}
		for _, command := range []string{"verify", "list", "audit", "sbom", "search --scope locked second"} {
			tr.run("ahead", strings.Fields(command)...)
		}
		tr.remount("cache", 0, "")
	}
}
