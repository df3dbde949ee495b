package audit

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/sandbox"
)

// media are the binary files that skills commonly ship, and that nothing runs.
var media = strings.Fields(`.png .jpg .jpeg .gif .webp .ico .bmp .tif .tiff .avif .ttf .otf .woff .woff2 .eot
	.pdf .docx .xlsx .pptx .potx .dotx .mp3 .mp4 .wav .ogg .webm .mov`)

func binary(f store.File) []Finding {
	switch {
	case f.Marks&store.Program != 0:
		return []Finding{{"binary", Reported, f.Path, 0, "a compiled program, which cannot be reviewed as text"}}
	case f.Executable && path.Ext(f.Path) == "" || !slices.Contains(media, strings.ToLower(path.Ext(f.Path))):
		return []Finding{{"binary", Reported, f.Path, 0, "a binary file, which cannot be reviewed as text"}}
	}
	return nil
}

var (
	pipedDownload = text.Pattern(`\b(?:curl|wget)\s[^|\n]*\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:\w+=\S*\s+)*(?:(?:/usr)?/bin/)?(?:(?:ba|z|da|k)?sh\b|python3?\s*(?:-\s|-?$))` +
		`|\b(?:(?:ba|z)?sh|eval|source)\s+(?:-\w+\s+)*["']?[$<]\(\s*(?:curl|wget)\s`)
	invokedDownload = text.Pattern(`(?i)\b(?:irm|iwr|Invoke-RestMethod|Invoke-WebRequest)\s.*\|\s*(?:iex|Invoke-Expression)\b|\b(?:iex|Invoke-Expression)\b.*(?:DownloadString|\birm\s|\biwr\s)`)
	// A header alone is documentation. A key has its material after it, perhaps in a JSON string.
	privateKey = text.Pattern(`\A(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: .*)*[A-Za-z0-9+/]{60}`)
)

// near calls look once for each line that has one of some words, with where the word ends and the
// line starts and ends. That is far quicker than a pattern over the whole file.
func near(like Finding, data []byte, words []string, look func(at, start, end int) bool) (findings []Finding) {
	for _, word := range words {
		like.Line = 1
		for from := 0; len(findings) < mostPerFile; {
			found := bytes.Index(data[from:], []byte(word))
			if found < 0 {
				break
			}
			at := from + found + len(word)
			start, end := bytes.LastIndexByte(data[:at], '\n')+1, at
			for end < len(data) && (data[end] != '\n' || data[end-1] == '\\') { // a backslash carries a line on
				end++
			}
			if like.Line += bytes.Count(data[from:at], []byte("\n")); look(at, start, end) && !slices.Contains(findings, like) {
				findings = append(findings, like)
			}
			like.Line, from = like.Line+bytes.Count(data[at:end], []byte("\n")), end
		}
	}
	return findings
}

func downloads(file string, data []byte) []Finding {
	matches := func(pattern func() *regexp.Regexp) func(int, int, int) bool {
		return func(_, start, end int) bool {
			return bytes.ContainsAny(data[start:end], "|(") && pattern().Match(bytes.ReplaceAll(data[start:end], []byte("\\\n"), []byte(" ")))
		}
	}
	like := Finding{"piped-download", Reported, file, 0, "a download is run by a shell, so what runs is not pinned"}
	return append(near(like, data, []string{"curl ", "wget "}, matches(pipedDownload)), near(like, data, []string{"iex", "IEX", "Invoke-Expression"}, matches(invokedDownload))...)
}

// The rules that find secrets.
const (
	PrivateKey = "private-key"
	SecretFile = "secret-file"
)

func secretFile(file string) []Finding {
	if sandbox.IsSecret(path.Base(file), false) {
		return []Finding{{SecretFile, Reported, file, 0, "a file that usually holds secrets, which agents can read here"}}
	}
	return nil
}

func privateKeys(file string, data []byte) []Finding {
	return near(Finding{PrivateKey, Reported, file, 0, "a private key is committed"}, data, []string{"PRIVATE KEY"}, func(at, _, _ int) bool {
		return privateKey().Match(data[at:min(at+500, len(data))])
	})
}

var (
	hooksKey = text.Pattern(`(?m)^\W*hooks\W*:`)
	wide     = text.Pattern(`^(?:tool:(?:\*|Bash|Bash\(\s*:?\*\s*\))|network:\*|shell:\*|shell:(?:ba|z)?sh(?: -c)? \*|write:(?:\./)?\*\*.{0,2}|(?:read|write):(?:[/~]|\.\.|\$HOME).*)$`)
)

// powers places the permissions that need a look in the manifest that declares them.
func powers(file, content string, permissions []string) (findings []Finding) {
	lineAt := func(offset int) int { return 1 + strings.Count(content[:max(offset, 0)], "\n") }
	for _, item := range permissions {
		kind, value, _ := strings.Cut(item, ":")
		switch {
		case item == "autorun:plugin" && !skill.Defines(file):
			findings = append(findings, Finding{"autorun", Confirm, file, 1, "an embedded plugin, which the agent loads by itself"})
		case item == "autorun:hooks" && file == skill.Markdown:
			findings = append(findings, Finding{"autorun", Confirm, file, lineAt(append(hooksKey().FindStringIndex(content), 0, 0)[1]), "hooks, which the agent runs by itself"})
		case item == "autorun:inline-command" && file == skill.Markdown:
			for _, at := range skill.InlineCommands(content, mostPerFile) {
				findings = append(findings, Finding{"autorun", Confirm, file, lineAt(at), "an inline command, which the agent runs on loading the skill"})
			}
		case skill.Defines(file) && (kind == "tool") == (file == skill.Markdown) && wide().MatchString(item):
			key := map[string]string{"tool": "allowed-tools", "read": "filesystem_read", "write": "filesystem_write"}[kind]
			if key == "" {
				key = kind
			}
			findings = append(findings, Finding{"wide-permission", Reported, file, lineAt(strings.Index(content, key)), "the " + kind + " permission " + value + " is very wide"})
		}
	}
	return findings
}
