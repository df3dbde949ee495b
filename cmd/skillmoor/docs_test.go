package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// pages returns the README and the manual, by their paths from the repository's root.
func pages() map[string]string {
	files, _ := filepath.Glob("../../docs/*.md")
	all := map[string]string{}
	for _, file := range append(files, "../../README.md") {
		data, _ := os.ReadFile(file) // a page that is missing has no example to run
		all[filepath.ToSlash(file)[len("../../"):]] = string(data)
	}
	return all
}

func blocks(page, languages string) (contents []string) {
	for _, m := range regexp.MustCompile("(?ms)^```(?:"+languages+")\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		contents = append(contents, m[1])
	}
	return contents
}

// doc PAGE N runs a page's Nth example in a shell. One that starts with a prompt must print what follows it.
func runExample(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	example := blocks(pages()[args[0]], "sh|console")[n-1]
	line, want, _ := strings.Cut(example, "\n")
	command, shown := strings.CutPrefix(line, "$ ")
	if !shown {
		ts.Check(ts.Exec("bash", "-ec", example))
		return
	}
	_ = ts.Exec("bash", "-c", command+" 2>&1") // its failure is part of what it prints
	if got := ts.ReadFile("stdout"); got != want {
		ts.Fatalf("%s prints\n%s", command, got)
	}
}

func TestEveryExampleInTheDocsIsRun(t *testing.T) {
	script, err := os.ReadFile("testdata/script/docs.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for name, page := range pages() {
		for i, example := range blocks(page, "sh|console") {
			// .ci/run and the shipping test run those that use make.
			if line := fmt.Sprintf("doc %s %d\n", name, i+1); !strings.Contains(string(script), line) && !strings.HasPrefix(example, "make ") {
				t.Errorf("docs.txtar lacks %s", line)
			}
		}
	}
}

func TestEveryFileInTheDocsParses(t *testing.T) {
	for name, page := range pages() {
		for _, example := range blocks(page, "toml") {
			_, manifestErr := lock.ParseManifest([]byte(example), "/project")
			if manifestErr != nil { // it may be a part of one
				_, manifestErr = lock.ParseManifest([]byte(example+"[providers]\ncore = 'https://git.example.com/core'\n"), "/project")
			}
			_, noticesErr := registry.ParseNotices([]byte(example))
			s, skillErr := skill.Read("graph-review", map[string][]byte{skill.Markdown: []byte("Text."), skill.TOML: []byte(example)})
			if manifestErr != nil && noticesErr != nil && (skillErr != nil || len(s.Lapses) > 0) {
				t.Errorf("in %s, this is none of skillmoor's files (%v):\n%s", name, manifestErr, example)
			}
		}
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	anchors := func(page string) (all []string) {
		for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
			all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
		}
		return all
	}
	for name, page := range pages() {
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join("../..", name)
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(target), m[1])
			}
			content, _ := os.ReadFile(target)
			if _, err := os.Stat(target); err != nil || m[2] != "" && !slices.Contains(anchors(string(content)), m[2]) {
				t.Errorf("in %s, %s leads nowhere", name, m[0])
			}
		}
	}
}

func TestTheReferenceIsTheProgramsOwnHelp(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Reference\n\nThis page is generated from the program, by `go test ./cmd/skillmoor -update`. [Commands](commands.md) explains them.\n\nEvery command takes these flags:\n")
	writeFlags(&page, flags())
	category := ""
	for _, c := range commands() {
		if c.Category != category {
			category = c.Category
			fmt.Fprintf(&page, "\n## %s\n", category)
		}
		writeCommand(&page, c.Name, c)
	}
	const file = "../../docs/reference.md"
	if *update {
		if err := os.WriteFile(file, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(file); string(stored) != page.String() {
		t.Errorf("%s is out of date; go test ./cmd/skillmoor -update rewrites it", file)
	}
}

func writeCommand(page *strings.Builder, name string, c *cli.Command) {
	for _, sub := range c.Subcommands {
		writeCommand(page, name+" "+sub.Name, sub)
	}
	if c.Action == nil {
		return
	}
	about := c.Usage + ". " + regexp.MustCompile(`Example: (.*)`).ReplaceAllString(c.Description, "Example: `$1`.")
	if len(c.Aliases) > 0 {
		about += " It is also called `" + strings.Join(c.Aliases, "` and `") + "`."
	}
	fmt.Fprintf(page, "\n### `%s`\n\n%s\n", strings.TrimSpace(name+" "+c.ArgsUsage), oneLine(about))
	writeFlags(page, c.Flags[:len(c.Flags)-len(flags())])
}

func writeFlags(page *strings.Builder, flags []cli.Flag) {
	if len(flags) > 0 {
		page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	}
	for _, flag := range flags {
		names, usage, _ := strings.Cut(flag.String(), "\t")
		names, _, repeatable := strings.Cut(names, " [")
		if repeatable {
			usage += " (repeatable)"
		}
		fmt.Fprintf(page, "| `%s` | %s |\n", names, strings.ReplaceAll(usage, "|", `\|`))
	}
}
