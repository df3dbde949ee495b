package tomldoc

import (
	"fmt"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// String writes s as a TOML string. What a reviewer could not see is escaped.
func String(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case text.Acts(r) && r > 0xffff:
			fmt.Fprintf(&b, `\U%08X`, r)
		case text.Acts(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// Key writes name as a TOML key.
func Key(name string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name != "" && strings.Trim(name, bare) == "" {
		return name
	}
	return String(name)
}

// Strings writes a TOML array on one line.
func Strings(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = String(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Fields is a table being written, in order. Empty values are left out.
type Fields []string

// Text adds a string.
func (f *Fields) Text(key, value string) {
	if value != "" {
		f.Raw(key, String(value))
	}
}

// List adds an array of strings.
func (f *Fields) List(key string, items []string) {
	if len(items) > 0 {
		f.Raw(key, Strings(items))
	}
}

// Raw adds a value that is already TOML.
func (f *Fields) Raw(key, value string) { *f = append(*f, Key(key)+" = "+value) }

// Inline writes the fields as an inline table.
func (f *Fields) Inline() string { return "{ " + strings.Join(*f, ", ") + " }" }
