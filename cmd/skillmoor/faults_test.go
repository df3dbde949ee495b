package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// The tests named TestFault do the same few jobs while something goes wrong, and then check the design's promises.

var (
	long      = flag.Bool("long", false, "inject many more faults")
	faultSeed = flag.Uint64("seed", 1, "the seed of the faults")
)

func rounds(short, many int) int {
	if *long {
		return many
	}
	return short
}

// job is a command, the project that it starts from, and what it makes of that undisturbed.
type job struct {
	name string
	args []string

	before, after string
	took          time.Duration
}

// trial is a world with those jobs.
type trial struct {
	world
	*rand.Rand
	url  string
	jobs []*job
	// whole has the digest of every folder that is not half-written.
	whole map[store.Digest]bool
}

const (
	ownWork    = ".claude/skills/mine/SKILL.md"
	ownComment = "# Ours, and to be kept.\n"
)

func newTrial(t *testing.T) *trial {
	tr := &trial{world: newWorld(t), Rand: rand.New(rand.NewPCG(*faultSeed, 9)), whole: map[store.Digest]bool{}}
	tr.behave()
	const weights = "A large file.\n"
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))
	tr.write("lfs/"+oid, weights)
	tr.write("many/s0/weights.bin", fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(weights)))
	tr.check(fixtures.WriteFile(tr.path("many/s1/run.sh"), []byte("#!/bin/sh\n"), true))
	tr.url = tr.manySkills("first")

	tr.write("start/new/"+ownWork, "Mine.\n")
	tr.copy("start/new", "start/add")
	tr.write("start/add/skills.toml", ownComment+"[install]\nagents = ['claude-code', 'universal']\n")
	tr.copy("start/add", "start/update")
	tr.run("start/update", "add", tr.url, "--all")
	tr.copy("start/update", "start/remove")
	tr.copy("start/update", "start/clone")
	for _, dir := range []string{".agents", ".skillmoor", ".claude"} {
		tr.check(os.RemoveAll(tr.path("start/clone", dir)))
	}
	tr.write("start/clone/"+ownWork, "Mine.\n")
	tr.manySkills("second")
	tr.copy("start/update", "start/pull")
	tr.copy("start/update", "ahead")
	tr.run("ahead", "update")
	tr.write("start/pull/skills.lock", tr.read("ahead/skills.lock"))

	tr.jobs = []*job{
		{name: "new", args: []string{"add", tr.url, "--all"}}, {name: "add", args: []string{"add", tr.url, "--all"}}, {name: "update", args: []string{"update"}},
		{name: "clone", args: []string{"install"}}, {name: "pull", args: []string{"install"}}, {name: "remove", args: []string{"remove", "s0", "s1", "s2"}},
	}
	for _, j := range tr.jobs {
		tr.rehearse(j)
	}
	return tr
}

// behave has the server work as it should.
func (tr *trial) behave() {
	tr.server.Set(fixtures.Settings{Filters: true, Intercept: serveLFS(tr.path("lfs"))})
}

func (tr *trial) copy(from, to string) {
	tr.Helper()
	tr.empty(to)
	tr.check(os.CopyFS(tr.path(to), os.DirFS(tr.path(from))))
}

// empty keeps the folder itself, which may be a mount.
func (tr *trial) empty(dir string) {
	entries, _ := os.ReadDir(tr.path(dir))
	for _, entry := range entries {
		tr.check(os.RemoveAll(tr.path(dir, entry.Name())))
	}
}

func (tr *trial) rehearse(j *job) {
	tr.copy("start/"+j.name, "project")
	j.before = tr.state("project")
	tr.learnFolders()
	start := time.Now()
	tr.run("project", j.args...)
	j.took, j.after = time.Since(start), tr.state("project")
	if tr.learnFolders(); j.before == j.after {
		tr.Fatalf("the job %s changes nothing", j.name)
	}
}

func (tr *trial) learnFolders() {
	for _, digest := range tr.installed("project") {
		tr.whole[digest] = true
	}
}

// next sets the project up for a job, with an empty cache one time in three.
func (tr *trial) next() *job {
	j := tr.jobs[tr.IntN(len(tr.jobs))]
	tr.copy("start/"+j.name, "project")
	if tr.IntN(3) == 0 {
		tr.empty("cache")
	}
	return j
}

// state describes all of a project but skillmoor's own record.
func (tr *trial) state(project string) string {
	tree, err := describeTree(tr.path(project))
	tr.check(err)
	return strings.Join(slices.DeleteFunc(strings.Split(tree, "\n"), func(line string) bool { return strings.HasPrefix(line, string(filepath.Separator)+".skillmoor") }), "\n")
}

func (tr *trial) expect(want, when string, j *job) {
	tr.Helper()
	got := strings.Split(tr.state("project"), "\n")
	wanted := strings.Split(want, "\n")
	if !slices.Equal(got, wanted) {
		only := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) })
		}
		tr.Fatalf("%s, the job %s left %q in place of %q", when, j.name, only(got, wanted), only(wanted, got))
	}
}

// allOrNothing runs a job that may fail, with one of the codes, and reports whether it did.
func (tr *trial) allOrNothing(j *job, when string, codes ...fault.Code) (failed bool) {
	tr.Helper()
	result := ask[struct{}](tr.world, "project", j.args...)
	if result.OK {
		tr.expect(j.after, when, j)
		return false
	}
	for _, e := range result.Errors {
		if !slices.Contains(codes, fault.Code(e.Code)) {
			tr.Fatalf("%s, the job %s failed with %v", when, j.name, result.Errors)
		}
	}
	tr.expect(j.before, fmt.Sprint(when, ", failing with ", result.Errors), j)
	return true
}

// finish runs a job again, undisturbed.
func (tr *trial) finish(j *job) {
	tr.Helper()
	// Only a remove that had finished has nothing to remove.
	if again := ask[struct{}](tr.world, "project", j.args...); !again.OK && (j.name != "remove" || again.Errors[0].Code != string(fault.NotFound)) {
		tr.Fatalf("the job %s, run again, failed with %v", j.name, again.Errors)
	}
	tr.expect(j.after, "run again", j)
	tr.run("project", "verify")
}

// checkWhole checks what must hold at every moment.
func (tr *trial) checkWhole(j *job) {
	tr.Helper()
	for dir, digest := range tr.installed("project") {
		if !tr.whole[digest] {
			tr.Fatalf("the job %s left %s half-written", j.name, dir)
		}
	}
	manifest, manifestErr := os.ReadFile(tr.path("project", lock.ManifestFile))
	if manifestErr == nil {
		_, manifestErr = lock.ParseManifest(manifest, tr.path("project"))
	}
	pins, lockErr := os.ReadFile(tr.path("project", lock.LockFile))
	if lockErr == nil {
		_, lockErr = lock.Parse(pins)
	}
	for name, err := range map[string]error{lock.ManifestFile: manifestErr, lock.LockFile: lockErr} {
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || strings.Contains(j.before, name)) {
			tr.Fatalf("after the job %s, %s is lost: %v", j.name, name, err)
		}
	}
	if digest := string(store.DigestOf(pins)); pins != nil && !strings.Contains(j.before+j.after, digest) {
		tr.Fatalf("the job %s left a lock that is neither the old nor the new:\n%s", j.name, pins)
	}
	if tr.read("project", ownWork) != "Mine.\n" || j.name != "new" && !strings.HasPrefix(string(manifest), ownComment) {
		tr.Fatalf("the job %s lost the user's own work", j.name)
	}
}

// kill starts a job and kills it, and reports whether that was before its end. Most of a job's time is spent
// before it writes, so every other kill waits for the first sign of that.
func (tr *trial) kill(j *job) bool {
	cmd := tr.command("project", j.args...)
	tr.check(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	span := j.took
	if tr.IntN(2) == 0 {
		span /= 3
		for waiting := true; waiting; {
			select {
			case <-ended:
				waiting = false
			case <-time.After(50 * time.Microsecond):
				_, err := os.Stat(tr.path("project/.skillmoor/work"))
				waiting = err != nil
			}
		}
	}
	time.Sleep(time.Duration(tr.Int64N(int64(span))))
	_ = cmd.Process.Kill()
	<-ended
	return !cmd.ProcessState.Exited()
}

func TestFaultKilledAtAnyMomentItFinishesWhenRunAgain(t *testing.T) {
	tr := newTrial(t)
	kills, midway := 0, 0
	for kills < rounds(24, 1000) {
		j := tr.next()
		for range 1 + tr.IntN(2) { // the second kill is of the run that mends the first
			if !tr.kill(j) {
				break
			}
			kills++
			tr.checkWhole(j)
			tr.run("elsewhere", "cache", "verify")
			if state := tr.state("project"); state != j.before && state != j.after {
				midway++
			}
		}
		tr.finish(j)
	}
	t.Logf("%d kills, %d of them with the project between its two states", kills, midway)
	if *long && midway == 0 {
		t.Error("no kill came among the writes")
	}
}

func TestFaultManyProcessesShareACacheAndAProject(t *testing.T) {
	tr := newTrial(t)
	tr.write("few/a/SKILL.md", "No project pins this, so a prune takes all of it.")
	unpinned, looks := tr.publish("few"), [][]string{{"search", "second"}, {"fetch", "s0"}, {"verify", "--online"}, {"cache", "refresh"}}
	var running, most atomic.Int64
	processes := 0
	for round := range rounds(2, 60) {
		var commands []*exec.Cmd
		var jobs []*job
		tr.next()
		tr.copy("start/add", "project")
		for i := range 6 {
			j, own := tr.jobs[tr.IntN(len(tr.jobs))], fmt.Sprint("own", i)
			tr.copy("start/"+j.name, own)
			jobs = append(jobs, j)
			commands = append(commands, tr.command(own, j.args...), tr.command("project", "add", tr.url, "--skill", fmt.Sprint("s", i)))
		}
		commands = append(commands, tr.command("ahead", "cache", "prune"), tr.command("project", "cache", "prune"), tr.command("ahead", looks[tr.IntN(len(looks))]...),
			tr.command("elsewhere", "add", unpinned, "--list"))
		failures := make(chan error)
		for _, cmd := range commands {
			delay := time.Duration(tr.Int64N(int64(8*tr.jobs[0].took))) * time.Duration(round%2) // every other round, all start together
			time.AfterFunc(delay, func() {
				now := running.Add(1)
				for seen := most.Load(); now > seen && !most.CompareAndSwap(seen, now); {
					seen = most.Load()
				}
				out, err := cmd.CombinedOutput()
				running.Add(-1)
				if err != nil {
					err = fmt.Errorf("%v: %w\n%s", cmd.Args, err, out)
				}
				failures <- err
			})
		}
		var errs []error
		for range commands {
			errs = append(errs, <-failures)
		}
		tr.check(errors.Join(errs...))
		tr.expect(tr.jobs[1].after, "one skill at a time", tr.jobs[1])
		for i, j := range jobs {
			if tr.state(fmt.Sprint("own", i)) != j.after {
				t.Fatalf("the job %s gave another result beside other processes", j.name)
			}
		}
		tr.run("project", "cache", "verify")
		processes += len(commands)
	}
	t.Logf("%d processes, up to %d at once", processes, most.Load())
}
