package sandbox

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// This file compares permissions as the lock lists them, for a review of an update and for a policy.

var permissionKinds = []string{"read", "write", "network", "shell", "tool", "autorun"}

var fancyGlob = text.Pattern(`\{.*\}|\[[^\]]*\]|\?`)

// patternOf spells a permission as its kind, and a pattern in which \x00 is any text and * any within one folder's name.
func patternOf(item string) (kind, pattern string) {
	const anything = "\x00"
	kind, pattern, _ = strings.Cut(item, ":")
	kind, pattern = strings.TrimPrefix(strings.TrimSpace(kind), "filesystem_"), strings.ToLower(cmp.Or(strings.TrimSpace(pattern), "**"))
	switch kind {
	case "read", "write": // a folder stands for all that is in it, which overlap allows for
		pattern = strings.NewReplacer("**/", anything, "**", anything).Replace(fancyGlob().ReplaceAllString(path.Clean(pattern), "**"))
		if pattern == "." || pattern == "*" {
			pattern = anything
		}
		return kind, pattern
	case "tool":
		if pattern = strings.Replace(pattern, ":*)", "*)", 1); !strings.Contains(pattern, "(") {
			pattern += "(*)"
		}
	case "network":
		pattern, _, _ = splitHost(pattern)
	}
	return kind, strings.ReplaceAll(pattern, "*", anything)
}

// IsPermission reports whether a pattern could match any permission.
func IsPermission(item string) bool {
	kind, _ := patternOf(item)
	return slices.Contains(permissionKinds, kind) &&
		(kind != "autorun" || slices.ContainsFunc([]string{"hooks", "inline-command", "plugin"}, func(what string) bool { return Overlaps("autorun:"+what, item) }))
}

var toolAccess = text.Pattern(`^(bash|webfetch|websearch)\((?:domain:)?(.*)\)$`)

// Overlaps reports whether a permission allows anything that a pattern takes in. A wide one does,
// as much as a narrow one, and an agent's tool for the shell or the web counts as that access.
func Overlaps(item, pattern string) bool {
	kind, has := patternOf(item)
	otherKind, other := patternOf(pattern)
	if m := toolAccess().FindStringSubmatch(has); kind == "tool" && otherKind != kind && m != nil {
		kind, has = "network", m[2]
		if m[1] == "bash" {
			kind = "shell"
		}
	}
	isPlain := func(pattern string) bool {
		return (kind == "read" || kind == "write") && !strings.ContainsAny(pattern, "*\x00")
	}
	return kind == otherKind && (overlap(has, other) ||
		isPlain(has) && overlap(has+"/\x00", other) && !strings.HasPrefix(other, "\x00") || isPlain(other) && overlap(has, other+"/\x00"))
}

// overlap reports whether some text matches both patterns.
func overlap(a, b string) bool {
	takes := func(wildcard, c byte) bool { return wildcard == 0 || wildcard == '*' && c != '/' }
	// row[j] is whether a[i:] and b[j:] overlap, and below is that for i+1.
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			inA, inB := i < len(a), j < len(b)
			row[j] = !inA && !inB ||
				inA && takes(a[i], 0) && (below[j] || inB && takes(a[i], b[j]) && row[j+1]) ||
				inB && takes(b[j], 0) && (row[j+1] || inA && takes(b[j], a[i]) && below[j]) ||
				inA && inB && a[i] == b[j] && below[j+1]
		}
	}
	return row[0]
}

// Covers reports whether one permission surely includes another. In doubt it says no,
// which costs a confirmation.
func Covers(wide, narrow string) bool {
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
