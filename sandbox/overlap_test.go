package sandbox

import (
	"testing"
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
		if Covers(pair[0], pair[1]) != want {
			t.Errorf("that %s covers %s should be %v", pair[0], pair[1], want)
		}
	}
}
