package policy

import (
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/sandbox"
)

func (l *Layer) checkPermissions() error {
	for _, item := range l.DenyPermissions {
		if !sandbox.IsPermission(item) {
			return l.ErrorAt([]string{"deny_permissions"}, "%q is not a permission", item).
				WithHint("one starts with read, write, network, shell or tool, or is autorun, autorun:hooks, autorun:inline-command or autorun:plugin")
		}
	}
	return nil
}

func (l *Layer) deniedPermission(permissions []string) string {
	denied := slices.DeleteFunc(slices.Clone(permissions), func(item string) bool {
		return !slices.ContainsFunc(l.DenyPermissions, func(pattern string) bool { return sandbox.Overlaps(item, pattern) })
	})
	if len(denied) == 0 {
		return ""
	}
	return "it has the permission " + strings.Join(text.Some(denied, 5), ", ")
}
