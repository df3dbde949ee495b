package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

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
		pattern, _, _ = strings.Cut(pattern, ":")
	}
	return kind, strings.ReplaceAll(pattern, "*", anything)
}

func (l *Layer) checkPermissions() error {
	for _, item := range l.DenyPermissions {
		if kind, _ := patternOf(item); !slices.Contains(permissionKinds, kind) {
			return l.ErrorAt([]string{"deny_permissions"}, "%q is not a permission", item).WithHint("one starts with %s", strings.Join(permissionKinds, ", "))
		}
	}
	return nil
}

// deniedPermission names those that allow anything which is denied. A wide one does, as much as a narrow one.
func (l *Layer) deniedPermission(permissions []string) string {
	denied := slices.DeleteFunc(slices.Clone(permissions), func(item string) bool {
		return !slices.ContainsFunc(l.DenyPermissions, func(rule string) bool {
			kind, has := patternOf(item)
			deniedKind, denied := patternOf(rule)
			if kind != deniedKind {
				return false
			}
			isPath := kind == "read" || kind == "write"
			return overlap(has, denied) || isPath && (!strings.ContainsAny(has, "*\x00") && overlap(has+"/\x00", denied) && !strings.HasPrefix(denied, "\x00") ||
				!strings.ContainsAny(denied, "*\x00") && overlap(has, denied+"/\x00"))
		})
	})
	if len(denied) == 0 {
		return ""
	}
	return "it has the permission " + strings.Join(text.Some(denied, 5), ", ")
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
