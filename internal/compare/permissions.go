package compare

import (
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/lock"
)

// Widened returns what a skill may do after a change that it could not before: each new
// permission that no old one covers, and a first executable.
func Widened(before, after lock.Claims) []string {
	var gains []string
	for _, item := range after.Permissions {
		if !slices.ContainsFunc(before.Permissions, func(old string) bool { return covers(old, item) }) {
			gains = append(gains, item)
		}
	}
	if len(before.Executables) == 0 && len(after.Executables) > 0 {
		gains = append(gains, "a first executable ("+after.Executables[0]+")")
	}
	return gains
}

// covers reports whether one permission surely includes another. In doubt it says no,
// which costs a confirmation.
func covers(wide, narrow string) bool {
	kind, pattern, _ := strings.Cut(wide, ":")
	rest, sameKind := strings.CutPrefix(narrow, kind+":")
	switch {
	case wide == narrow:
		return true
	case !sameKind || strings.Contains(rest, "..") || strings.ContainsAny(rest, `{\`):
		return false
	case kind == "read" || kind == "write":
		dir, all := strings.CutSuffix(pattern, "**")
		return all && strings.HasPrefix(rest, dir) && (strings.HasSuffix(dir, "/") || dir == "" && !strings.ContainsAny(rest[:min(len(rest), 1)], "/~$"))
	case kind == "network":
		domain, all := strings.CutPrefix(pattern, "*")
		return all && (domain == "" || domain[0] == '.' && strings.HasSuffix(rest, domain))
	case kind == "tool":
		command, anyArguments := strings.CutSuffix(pattern, ":*)")
		return (strings.HasPrefix(rest, pattern+"(") || anyArguments && strings.HasPrefix(rest, command+" ") && !strings.ContainsAny(rest, ";&|<>$`")) &&
			strings.Count(rest, "(") == 1 && strings.HasSuffix(rest, ")")
	}
	return false
}
