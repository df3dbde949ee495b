package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

var interpreters = map[string]string{
	".py": "python3", ".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node", ".ps1": "pwsh", ".rb": "ruby", ".pl": "perl", ".php": "php",
}

// Scripts reports whether a skill has anything to run, and returns the narrowest shell
// permissions that let it: its own scripts, each by name, where its instructions name them.
// Nothing is inferred for files or the network.
func Scripts(files store.Listing, instructions string) (has bool, shell []string) {
	for _, f := range files {
		interpreter := interpreters[strings.ToLower(path.Ext(f.Path))]
		inFolder := strings.Contains("/"+f.Path, "/scripts/") || strings.Contains("/"+f.Path, "/bin/")
		if interpreter == "" && !f.Executable { // how it would be run is not plain, so nothing is granted
			has = has || inFolder || slices.Contains([]string{".bat", ".cmd", ".exe"}, strings.ToLower(path.Ext(f.Path)))
			continue
		}
		// Few real scripts have the executable bit. But code among references and templates is only to be read.
		named := strings.Contains(instructions, path.Base(f.Path))
		inScripts := inFolder || !strings.Contains(f.Path, "/")
		has = has || f.Executable || inScripts || named
		if named && (f.Executable || inScripts) && text.Arg(f.Path) == f.Path {
			shell = append(shell, strings.TrimSpace(interpreter+" "+f.Path+" *"))
		}
	}
	return has, shell
}
