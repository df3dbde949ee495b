package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skillmoor/skillmoor/lock"
)

var sequences = flag.Int("sequences", 8, "how many random sequences of commands to run")

// A provider keeps releasing skills that depend on each other, some tagged and some not,
// while a project adds, removes and updates them at random.
func TestEveryCommandLeavesAProjectThatVerifies(t *testing.T) {
	t.Parallel()
	for seed := range *sequences {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := sequence{world: newWorld(t), Rand: rand.New(rand.NewPCG(uint64(seed), 3)), releases: map[string]int{}}
			for _, name := range slices.Concat(skillNames, skillNames[:2]) {
				s.release(name)
			}
			s.run("project", "provider", "add", "p", "file://"+s.path("p"))
			for range 7 {
				s.release(s.pick(skillNames...))
				s.step()
			}
		})
	}
}

var skillNames = []string{"a", "b", "c", "untagged"}

type sequence struct {
	world
	*rand.Rand
	releases map[string]int
}

func (s sequence) pick(options ...string) string { return options[s.IntN(len(options))] }

func (s sequence) release(name string) {
	version := fmt.Sprintf("%d.%d.0", 1+s.releases[name]/3, s.releases[name]%3)
	s.releases[name]++
	manifest := fmt.Sprintf("[skill]\nversion = %q\n[dependencies]\n", version)
	for _, other := range skillNames {
		if other != name && s.IntN(4) == 0 {
			manifest += fmt.Sprintf("%s = %q\n", other, s.pick("*", "*", "^1", ">=1", "~1.0"))
		}
	}
	s.write("p/"+name+"/SKILL.md", "Text.\n")
	s.write("p/"+name+"/skill.toml", manifest)
	if name == "untagged" || s.IntN(6) == 0 {
		s.publish("p")
	} else {
		s.publish("p", name+"-v"+version)
	}
}

func (s sequence) step() {
	name := s.pick(skillNames...)
	add := []string{"add", "p:" + name + s.pick("", "@*", "@^1", "@>=1")}
	held := append([]string{"add", "p:" + name}, [][]string{{"--branch", "main"}, {"--rev", "a-v1.0.0"}}[s.IntN(2)]...)
	args := [][]string{add, add, add, held, {"remove", name}, {"update"}, {"update", name}, {"update", "--latest"}}[s.IntN(8)]

	before, err := describeTree(s.path("project"))
	s.check(err)
	result := ask[struct{}](s.world, "project", args...)
	s.Log(args, result.Errors)
	if !result.OK {
		after, _ := describeTree(s.path("project"))
		if after != before || !slices.Contains([]string{"RESOLUTION_FAILED", "SKILL_NOT_FOUND", "USAGE"}, result.Errors[0].Code) {
			s.Fatalf("%v failed badly", args)
		}
		return
	}
	s.run("project", "verify", "--online")
	if args[0] == "update" {
		first := s.read("project", lock.LockFile)
		if s.run("project", args...); s.read("project", lock.LockFile) != first {
			s.Fatalf("a second %v changed\n%s\nto\n%s", args, first, s.read("project", lock.LockFile))
		}
	}
}
