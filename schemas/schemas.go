// Package schemas is the JSON Schemas of skillmoor's files, for editors and agents.
package schemas

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.schema.json
var files embed.FS

const suffix = ".schema.json"

// Names returns the sorted names of the schemas. That of a file's schema is the file's own, such as skills.toml.
func Names() []string {
	names, _ := fs.Glob(files, "*"+suffix) // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, suffix)
	}
	return names
}

// Read returns the schema with a name.
func Read(name string) ([]byte, error) { return files.ReadFile(name + suffix) }
