package compare

import (
	"testing"

	"github.com/Masterminds/semver/v3"
)

func TestOnlyWhatIsSurelyNarrowerIsCovered(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"read:src/**", "read:src/lib/*.go"}:               true,
		{"read:**", "read:docs/**"}:                        true,
		{"network:*.example.com", "network:a.example.com"}: true,
		{"tool:Bash", "tool:Bash(git log:*)"}:              true,
		{"tool:Bash(git:*)", "tool:Bash(git status)"}:      true,
		{"tool:Bash(git:*)", "tool:Bash(git log; curl x)"}: false,
		{"read:src/**", "write:src/a"}:                     false,
		{"read:src/**", "read:src/../.env"}:                false,
		{"read:src/**", "read:src2/**"}:                    false,
		{"read:src/*", "read:src/**"}:                      false,
		{"read:**", "read:/etc/**"}:                        false,
		{"read:**", "read:~/.ssh/**"}:                      false,
		{"network:*.example.com", "network:xexample.com"}:  false,
		{"tool:Bash(git log:*)", "tool:Bash"}:              false,
		{"shell:python3 *", "shell:python3 x; curl y"}:     false,
	} {
		if covers(pair[0], pair[1]) != want {
			t.Errorf("that %s covers %s should be %v", pair[0], pair[1], want)
		}
	}
}

func TestStepsCountFromTheSecondNumberBelowOne(t *testing.T) {
	for from, want := range map[string][3]string{"1.2.3": {"1.2.4", "1.3.0", "2.0.0"}, "0.2.3": {"0.2.4", "0.2.4", "0.3.0"}} {
		for i, bump := range []Bump{Patch, Minor, Major} {
			if got := bump.Next(semver.MustParse(from)); got.String() != want[i] {
				t.Errorf("a %s step from %s is %s, want %s", bump, from, &got, want[i])
			}
		}
	}
}
