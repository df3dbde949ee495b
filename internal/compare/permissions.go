package compare

import (
	"slices"

	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/sandbox"
)

// Widened returns what a skill may do after a change that it could not before: each new
// permission that no old one covers, and a first executable.
func Widened(before, after lock.Claims) []string {
	var gains []string
	for _, item := range after.Permissions {
		if !slices.ContainsFunc(before.Permissions, func(old string) bool { return sandbox.Covers(old, item) }) {
			gains = append(gains, item)
		}
	}
	if len(before.Executables) == 0 && len(after.Executables) > 0 {
		gains = append(gains, "a first executable ("+after.Executables[0]+")")
	}
	return gains
}
