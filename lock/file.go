package lock

import (
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/unicode/norm"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// The names of a project's two files.
const (
	ManifestFile = "skills.toml"
	LockFile     = "skills.lock"
)

// file is a project file being parsed. Its methods return errors that name the line.
type file struct {
	name string
	text string
}

func (f file) errorAt(key toml.Key, format string, args ...any) *fault.Error {
	return fault.New(fault.ProjectInvalid, format, args...).At(f.name, tomldoc.Line(f.text, key...))
}

func (f file) syntaxError(err error) *fault.Error {
	line, cause := tomldoc.Explain(err)
	return fault.New(fault.ProjectInvalid, "%s", cause).At(f.name, line)
}

// unknownKey reports the first key that nothing decoded. known lists the keys that may
// stand in a table.
func (f file) unknownKey(meta toml.MetaData, known func(table toml.Key) []string) error {
	undecoded := meta.Undecoded()
	if len(undecoded) == 0 {
		return nil
	}
	key := undecoded[0]
	for _, outer := range undecoded { // an inline table is listed after its content
		if len(outer) < len(key) && slices.Equal(outer, key[:len(outer)]) {
			key = outer
		}
	}
	choices := known(key[:len(key)-1])
	return f.errorAt(key, "unknown key %s", key).
		WithHint("%s", text.Suggest(key[len(key)-1], choices, "the keys here are "+strings.Join(choices, ", ")))
}

// checkTables makes sure that each of the keys is a table, if it is there at all. The
// decoder passes over any other value in silence.
func (f file) checkTables(meta toml.MetaData, keys ...string) error {
	for _, key := range keys {
		if kind := meta.Type(key); kind != "" && kind != "Hash" {
			return f.errorAt(toml.Key{key}, "%s must be a table", key).WithHint("write [%s] above its entries", key)
		}
	}
	return nil
}

// checkKeys makes sure that each key of [skills] is a folder of its own on every disk.
func (f file) checkKeys(keys []string) error {
	folders := map[string]string{}
	for _, key := range keys {
		if !ValidKey(key) {
			return f.errorAt(toml.Key{"skills", key}, "%q cannot be the name of a skill's folder", key).
				WithHint("use letters, digits and inner hyphens")
		}
		if other, taken := folders[FolderKey(key)]; taken {
			return f.errorAt(toml.Key{"skills", key}, "%s and %s would be one folder on a disk that ignores case", other, key).
				WithHint("rename one of them")
		}
		folders[FolderKey(key)] = key
	}
	return nil
}

// FolderKey is equal for two names that are one file on a disk that ignores case and Unicode form.
func FolderKey(name string) string {
	return norm.NFD.String(strings.ToLower(strings.ToUpper(norm.NFD.String(name))))
}

// conflictLine returns the line of the first merge conflict marker, or 0.
func (f file) conflictLine() int {
	number := 0
	for line := range strings.Lines(f.text) {
		if number++; conflictMarker(line) != 0 {
			return number
		}
	}
	return 0
}

// conflictMarker returns the character that a marker line is made of, or 0 for any other line.
func conflictMarker(line string) rune {
	if len(line) >= 7 && strings.ContainsAny(line[:1], "<|=>") && strings.Trim(line[:7], line[:1]) == "" {
		return rune(line[0])
	}
	return 0
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
