package resolver

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

// graph is a problem small enough to try every assignment of.
type graph struct {
	Memory
	names   []Package
	problem Problem
}

func randomGraph(random *rand.Rand, versions, ranges []string) *graph {
	g := &graph{names: []Package{"a", "b", "c", "d", "e"}[:2+random.IntN(4)]}
	some := func(most int) []Dependency {
		dependencies := make([]Dependency, random.IntN(most+1))
		for i := range dependencies {
			dependencies[i] = Dependency{g.names[random.IntN(len(g.names))], ranges[random.IntN(len(ranges))]}
		}
		return dependencies
	}
	for _, name := range g.names {
		for _, version := range versions {
			if details := (Details{Dependencies: some(2)}); random.IntN(4) > 0 {
				if random.IntN(10) == 0 {
					details.Excluded = "it was yanked"
				}
				g.Add(name, semver.MustParse(version), details)
			}
		}
	}
	g.problem = Problem{Asker: "root", Requirements: append(some(2), Dependency{"a", ranges[0]}), Yielding: func(p Package) bool { return p == "b" }}
	return g
}

var constraints = map[string]*semver.Constraints{}

// holds is the meaning of a range, written without the solver's sets.
func holds(versions string, v *semver.Version) bool {
	if constraints[versions] == nil {
		constraints[versions], _ = semver.NewConstraint(versions)
	}
	return versions == Any || constraints[versions].Check(v)
}

// flaw returns what is wrong with a choice of candidates, or "".
func (g *graph) flaw(chosen map[Package]int) string {
	needed, asked := map[Package]bool{}, map[Package]bool{}
	for queue := slices.Clone(g.problem.Requirements); len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		i, ok := chosen[d.On]
		if !ok || !holds(d.Range, g.candidates[d.On][i].Version) || g.details[d.On][i].Excluded != "" {
			return "a range does not hold"
		}
		if !needed[d.On] {
			queue = append(queue, g.details[d.On][i].Dependencies...)
		}
		needed[d.On], asked[d.On] = true, asked[d.On] || d.Range != Any
	}
	for name, i := range chosen {
		if !needed[name] {
			return "a package is not needed"
		}
		if g.candidates[name][i].Version.Prerelease() != "" && !asked[name] {
			return "a pre-release is not asked for"
		}
	}
	return ""
}

// solutions tries every assignment.
func (g *graph) solutions() []map[Package]int {
	var found []map[Package]int
	chosen := map[Package]int{}
	var try func(rest []Package)
	try = func(rest []Package) {
		if len(rest) == 0 {
			if g.flaw(chosen) == "" {
				found = append(found, maps.Clone(chosen))
			}
			return
		}
		for i := range g.candidates[rest[0]] {
			chosen[rest[0]] = i
			try(rest[1:])
		}
		delete(chosen, rest[0])
		try(rest[1:])
	}
	try(g.names)
	return found
}

func TestSolverAgreesWithBruteForce(t *testing.T) {
	stable, early := []string{"3.0.0", "2.0.0", "1.2.0", "1.0.0"}, []string{"2.0.0", "2.0.0-rc.1", "1.1.0-beta", "1.0.0"}
	for _, family := range []struct {
		versions, ranges []string
		graphs           int
	}{
		{stable, []string{Any, Any, "^1", "~1.2", "^2", ">=2", "<3", ">=1.2", "1.0.0 || 3"}, 3000},
		{early, []string{">=1.0.0-0", "^1", "^2.0.0-rc", ">=1", "^1.1.0-beta"}, 1000},
		{early, []string{Any, "^1", "^2", ">=1"}, 1000},
	} {
		solvable := 0
		for seed := range family.graphs {
			g := randomGraph(rand.New(rand.NewPCG(uint64(seed), 1)), family.versions, family.ranges)
			all := g.solutions()
			solution, err := Solve(g.problem, g)
			if conflict, ok := errors.AsType[*Conflict](err); ok && len(all) == 0 && len(conflict.Causes) > 0 {
				continue
			}
			if err != nil || g.flaw(solution.Chosen) != "" {
				t.Fatalf("seed %d has %d solutions, and got %v, %v (%s)\n%+v", seed, len(all), solution.Chosen, err, g.flaw(solution.Chosen), g)
			}
			solvable++
			// The first requirement gets the best candidate that any solution gives it.
			if lead := g.problem.Requirements[0].On; lead != "b" && family.versions[0] == stable[0] {
				if slices.ContainsFunc(all, func(other map[Package]int) bool { return other[lead] < solution.Chosen[lead] }) {
					t.Fatalf("seed %d: %v is not the best for %s", seed, solution.Chosen, lead)
				}
			}
		}
		if solvable < family.graphs/5 || solvable > family.graphs*4/5 {
			t.Errorf("%d of %d graphs are solvable, which tests one side too little", solvable, family.graphs)
		}
	}
}

// parse reads lines such as "a 1.0.0: b ^1, c *", or "a 1.0.0: yanked". The root's comes first.
func parse(lines ...string) (Problem, *Memory) {
	dependencies := func(list string) (parsed []Dependency) {
		for item := range strings.SplitSeq(list, ",") {
			if name, versions, ok := strings.Cut(strings.TrimSpace(item), " "); ok {
				parsed = append(parsed, Dependency{Package(name), versions})
			}
		}
		return parsed
	}
	m := &Memory{}
	for _, line := range lines[1:] {
		release, list, _ := strings.Cut(line, ":")
		name, version, _ := strings.Cut(release, " ")
		details := Details{Dependencies: dependencies(list)}
		if list == " yanked" {
			details.Excluded = "it was yanked"
		}
		m.Add(Package(name), semver.MustParse(version), details)
	}
	return Problem{Asker: "root", Requirements: dependencies(lines[0])}, m
}

func TestAPreReleaseThatOneRangeAsksForSatisfiesAny(t *testing.T) {
	solution, err := Solve(parse("a *, b *", "a 1.0.0: x *", "b 1.0.0: x ^2.0.0-rc", "x 2.0.0-rc.1", "x 1.0.0"))
	if err != nil || solution.Chosen["x"] != 0 {
		t.Errorf("got %v, %v", solution.Chosen, err)
	}
}

func TestExplanations(t *testing.T) {
	for want, lines := range map[string][]string{
		"root asks for a ^3, but that has only 1.0.0 and 2.0.0": {"a ^3", "a 2.0.0", "a 1.0.0"},
		"root asks for a ^1, and root asks for a ^2":            {"a ^1, a ^2", "a 2.0.0", "a 1.0.0"},
		"a 1.0.0 and 1.1.0 need c ^1, and b 1.0.0 needs c ^2":   {"a *, b *", "a 1.1.0: c ^1", "a 1.0.0: c ^1", "b 1.0.0: c ^2", "c 2.0.0", "c 1.0.0"},
		"root asks for a ^1\na 1.0.0 needs b ^1\nb 1.0.0 needs c ^2, and root asks for c ^1": {
			"a ^1, c ^1, z *", "a 2.0.0", "a 1.0.0: b ^1", "b 1.0.0: c ^2", "c 2.0.0", "c 1.0.0", "z 1.0.0",
		},
		"root asks for a, and no range asks for 2.0.0-rc\na 1.0.0 would do, but it was yanked": {"a *", "a 2.0.0-rc", "a 1.0.0: yanked"},
	} {
		_, err := Solve(parse(lines...))
		if conflict, ok := errors.AsType[*Conflict](err); !ok || strings.Join(conflict.Causes, "\n") != want {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

// counting notes how many candidates are looked into, in how many batches.
type counting struct {
	*Memory
	batches, loaded int
}

func (c *counting) Details(choices []Choice) ([]Details, error) {
	c.batches, c.loaded = c.batches+1, c.loaded+len(choices)
	return c.Memory.Details(choices)
}

func TestCandidatesAreLoadedLazilyAndInBatches(t *testing.T) {
	lines := []string{"a *, b *, c *, x ^1", "x 2.0.0", "x 1.0.0"}
	for minor := 500; minor > 0; minor-- {
		needs := "x ^1"
		if minor > 460 {
			needs = "x ^2"
		}
		lines = append(lines, fmt.Sprintf("a 1.%d.0", minor), fmt.Sprintf("b 1.%d.0", minor), fmt.Sprintf("c 1.%d.0: %s", minor, needs))
	}
	problem, memory := parse(lines...)
	source := &counting{Memory: memory}
	solution, err := Solve(problem, source)
	if err != nil || solution.Chosen["c"] != 40 || source.batches > 10 || source.loaded > 3+2*41 {
		t.Errorf("chose %v (%v) after loading %d candidates in %d batches", solution.Chosen, err, source.loaded, source.batches)
	}
}
