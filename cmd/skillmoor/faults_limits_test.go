package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillmoor/skillmoor/fixtures"
)

// crafter writes git objects that would be slow to make as files.
type crafter struct{ world }

func (c crafter) git(input string, args ...string) string {
	c.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = c.path("up"), fixtures.GitEnv(), strings.NewReader(input)
	out, err := cmd.Output()
	c.check(err)
	return strings.TrimSpace(string(out))
}

// Each of these returns an entry of a tree that lacks only its name.

func (c crafter) file(content string) string {
	return "100644 blob " + c.git(content, "hash-object", "-w", "--stdin") + "\t"
}

func (c crafter) folder(entries ...string) string {
	return "040000 tree " + c.git(strings.Join(entries, "\n")+"\n", "mktree") + "\t"
}

// skill has a SKILL.md of one byte beside the entries.
func (c crafter) skill(entries ...string) string {
	return c.folder(append(entries, c.file("x")+"SKILL.md")...)
}

func copies(n int, prefix, entry string) (entries []string) {
	for i := range n {
		entries = append(entries, fmt.Sprint(entry, prefix, i))
	}
	return entries
}

// limits give the entries of a repository with a skill named one. It is at the limit, or with over set to 1 just past it.
var limits = []struct {
	name  string
	heavy bool
	build func(c crafter, over int) []string
}{
	{"4 MiB", false, func(c crafter, over int) []string {
		return []string{c.folder(c.file(strings.Repeat("a\n", 2<<20)+strings.Repeat("a", over))+"SKILL.md") + "one"}
	}},
	{"256 KiB", false, func(c crafter, over int) []string {
		return []string{c.folder(c.file("---\nk: "+strings.Repeat("a", 256<<10-len("k: \n")+over)+"\n---\nText.\n")+"SKILL.md") + "one"}
	}},
	{"64 levels", false, func(c crafter, over int) []string {
		entry := c.file("x") + "f"
		for range 64 + over {
			entry = c.folder(entry) + "d"
		}
		return []string{c.skill(entry) + "one"}
	}},
	{"20,000 files", true, func(c crafter, over int) []string {
		return []string{c.skill(copies(20_000-1+over, "f", c.file("x"))...) + "one"}
	}},
	{"256 MiB", true, func(c crafter, over int) []string {
		megabyte := strings.Repeat("\x00", 1<<20)
		return []string{c.skill(append(copies(255, "f", c.file(megabyte)), c.file(megabyte[1-over:])+"rest")...) + "one"}
	}},
	{"200,000 skills", true, func(c crafter, over int) []string {
		thousand := c.folder(copies(1000, "s", c.skill())...)
		return slices.Concat(copies(199, "d", thousand), copies(999+over, "s", c.skill()), []string{c.skill() + "one"})
	}},
	{"2,000,000 tree entries", true, func(c crafter, over int) []string {
		thousand := c.folder(copies(999, "f", c.file("x"))...)
		return slices.Concat(copies(1999, "d", thousand), copies(998+over, "f", c.file("x")), []string{c.skill() + "one"})
	}},
}

// capped returns add, which must end within a cap on time and on memory.
func (w world) capped(project string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.Context(), 5*time.Minute)
	w.Cleanup(cancel)
	limit := "ulimit -d 524288; "
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		limit = "" // the detector reserves far more
	}
	plain := w.command(project)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", limit + `exec "$0" add --agent universal "$@"`, plain.Path}, args...)...)
	cmd.Dir, cmd.Env = plain.Dir, plain.Env
	return cmd
}

// checkLimit serves a repository at a limit, and then just past it.
func checkLimit(w world, limit string, build func(crafter, int) []string, args ...string) {
	w.write("up/README.md", "")
	c, url := crafter{w}, w.publish("up")
	for over, project := range []string{"at", "past"} {
		entries := build(c, over)
		if entries == nil {
			continue
		}
		tree := strings.Fields(c.folder(entries...))[2]
		c.git("", "update-ref", "refs/heads/main", c.git("", "commit-tree", "-m", project, tree))
		w.check(os.RemoveAll(w.path("cache")))
		start := time.Now()
		out, err := w.capped(project, append(args, url)...).CombinedOutput()
		w.Logf("%s the limit: %v", project, time.Since(start).Round(time.Millisecond))
		left, _ := os.ReadDir(w.path(project))
		switch {
		case over == 0 && err != nil:
			w.Errorf("at the limit: %v\n%.2000s", err, out)
		case over == 0:
			w.run(project, "verify")
		case err == nil || !strings.Contains(string(out), limit) || !strings.Contains(string(out), "LIMIT_EXCEEDED") || len(left) > 0:
			w.Errorf("past the limit: %v, leaving %v\n%.2000s", err, left, out)
		}
		w.check(os.RemoveAll(w.path(project)))
	}
}

func TestFaultInputAtEachLimitWorksAndJustPastItIsRefused(t *testing.T) {
	t.Parallel()
	for _, limit := range limits {
		t.Run(limit.name, func(t *testing.T) {
			build := limit.build
			if limit.heavy && !*long {
				build = func(c crafter, over int) []string {
					if over == 0 {
						return nil
					}
					return limit.build(c, over)
				}
			}
			checkLimit(newWorld(t), limit.name, build, "--skill", "one")
		})
	}
}

func TestFaultOneFetchUnpacksNoMoreThanItsLimit(t *testing.T) {
	if !*long {
		t.Skip("this writes 12 GiB")
	}
	w := newWorld(t)
	w.env = []string{"SKILLMOOR_TIMEOUT=5m"} // git thinks for long about such a pack
	var skills []string
	checkLimit(w, "4 GiB", func(c crafter, over int) []string {
		c.git("", "config", "core.bigFileThreshold", "1m")
		for i := len(skills); i < 16+over; i++ {
			skills = append(skills, fmt.Sprint(c.skill(c.file(strings.Repeat("\x00", 255<<20+i))+"zeros"), "s", i))
		}
		return skills
	}, "--all")
}
