package gitfetch

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// netrcLogin passes over the file's default entry, which any host that a pull request names would get.
func netrcLogin(host string) *login {
	home, _ := os.UserHomeDir()
	for _, file := range []string{os.Getenv("NETRC"), filepath.Join(home, ".netrc"), filepath.Join(home, "_netrc")} {
		data, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		l, here := &login{from: "the login in " + filepath.Base(file)}, false
		for words := netrcWords(text.Decode(data)); len(words) > 1 && (!here || words[0] != "machine" && words[0] != "default"); words = words[2:] {
			switch {
			case words[0] == "default":
				words = append([]string{""}, words...) // it takes no value
			case words[0] == "machine":
				here = strings.EqualFold(words[1], host)
			case here && words[0] == "login":
				l.name = words[1]
			case here && words[0] == "password":
				l.password = words[1]
			}
		}
		if here {
			return l
		}
	}
	return nil
}

var netrcWord = text.Pattern(`(?m)^\s*#.*|\bmacdef\s.*(?:\n.+)*|"((?:[^"\\]|\\.)*)"|(\S+)`)

func netrcWords(content string) (words []string) {
	for _, m := range netrcWord().FindAllStringSubmatch(content, -1) {
		if m[2] != "" || strings.HasPrefix(m[0], `"`) {
			words = append(words, m[2]+strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(m[1]))
		}
	}
	return words
}
