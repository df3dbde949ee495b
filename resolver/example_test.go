package resolver_test

import (
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/resolver"
)

func ExampleSolve() {
	var world resolver.Memory
	world.Add("report", semver.MustParse("2.0.0"), resolver.Details{Dependencies: []resolver.Dependency{{On: "charts", Range: "^2"}}})
	world.Add("report", semver.MustParse("1.3.0"), resolver.Details{Excluded: "it was yanked"})
	world.Add("charts", semver.MustParse("2.0.0"), resolver.Details{})
	world.Add("charts", semver.MustParse("1.4.0"), resolver.Details{})

	_, err := resolver.Solve(resolver.Problem{
		Asker:        "skills.toml",
		Requirements: []resolver.Dependency{{On: "report", Range: resolver.Any}, {On: "charts", Range: "~1.4"}},
	}, &world)
	fmt.Println(err)
	// Output:
	// no versions satisfy these requirements
	//   report 2.0.0 needs charts ^2, and skills.toml asks for charts ~1.4
	//   report 1.3.0 would do, but it was yanked
}
