package schemas_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillmoor/skillmoor/internal/asjson"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/schemas"
)

func ExampleNames() {
	fmt.Println(schemas.Names())
	// Output: [SKILL.md envelope lesson registry.toml skill.toml skills.lock skills.toml]
}

// parsers say whether skillmoor itself takes a file with no complaint.
var parsers = map[string]func([]byte) bool{
	"skills.toml":   func(data []byte) bool { _, err := lock.ParseManifest(data, "/"); return err == nil },
	"skills.lock":   func(data []byte) bool { _, err := lock.Parse(data); return err == nil },
	"registry.toml": func(data []byte) bool { _, err := registry.ParseNotices(data); return err == nil },
	"lesson": func(data []byte) bool { // its frontmatter, of which JSON is one spelling
		fields, _ := asjson.File("a.toml", data)
		return skill.CheckLesson("a.md", fmt.Appendf(nil, "---\n%s\n---\nText.\n", fields)) == nil
	},
	"skill.toml": func(data []byte) bool {
		s, err := skill.Read("a", map[string][]byte{skill.Markdown: []byte("Text."), skill.TOML: data})
		return err == nil && len(s.Lapses) == 0
	},
}

func TestSchemasAgreeWithTheParsers(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const provider = "[providers]\ncore = { git = 'https://git.example.com/a', branch = 'main' }\n"
	for _, c := range []struct {
		file, content string
		valid         bool
	}{
		{"skills.toml", provider + "[install]\nagents = ['codex']\n[mcp]\nschema_dirs = ['m']\n[skills]\na = 'core:a'\nb = { ref = 'core:b', rev = 'v1', agents = [], active = false }\nc = { path = 'c' }\nd = { ref = 'core:d', branch = 'x', plugins = ['core:p'], grant = { shell = ['ls'] } }", true},
		{"skills.toml", provider + "[skills]\na = { ref = 'core:a', grant = { read = ['x'] } }", false},
		{"skills.toml", provider + "[skills]\na = { ref = 'core:a', version = '1' }", false},
		{"skills.toml", "[policy]\nextends = ['a']\nallow_sources = ['a']\nallow_licenses = []\ndeny_licenses = []\ndeny_permissions = []\nchannels = []\nminimum_trust = 'verified'\nrequire_signature = true\ndeny_unmanaged = true\nsigners.a = { identity = 'i', issuer = 'j', trusted_root = 'r', source = 's' }\napproved.a = []", true},
		{"skills.toml", "[policy.signers.a]\nkey = 'k'\nroot = 'r'", false},
		{"skills.toml", "[policy]\nminimum_trust = 'high'", false},
		{"skills.toml", "policy = 'strict'", false},
		{"skills.toml", "[mcp]\nschema_dir = ['m']", false},
		{"skills.lock", read("../skills.lock.example"), true},
		{"skills.lock", read("../skills.lock.example") + "colour = 'red'", false},
		{"skill.toml", read("../fixtures/providers/core/skills/graph-review/skill.toml"), true},
		{"skill.toml", "[skill]\ntags = 'one'\n[dependencies]\na = { git = 'x', version = '1' }\n[compatibility]\nananke = '>=1'\nhosts = { a = '1' }\n[outputs]\nresponse_style = 'brief'", true},
		{"skill.toml", "[skill]\nkind = 'plugin'", false},
		{"skill.toml", "[permissions]\nread = ['x']", false},
		{"registry.toml", "[[release]]\nskill = 'a'\nversions = '<1'\nstatus = 'yanked'\nchannel = 'beta'\nreason = 'r'\nreplacement = 'b'\n[renamed]\na = 'b'", true},
		{"registry.toml", "[[release]]\nskill = 'a'\nstatus = 'gone'", false},
		{"skills.toml", "[providers]\na = { git = 'https://git.example.com/a', layer = 3 }\n[lessons]\nprivate_names = []", true},
		{"skills.toml", "[providers]\na = { git = 'https://git.example.com/a', layer = 4 }", false},
		{"lesson", "title = 'A b'\ncompetence = 'urn:a:b'\ncustomer = 'c'\nproject = 'p'\nsource = 'promotion'\npromoted_from = ['x']\nupdate_of = 'y.md'", true},
		{"lesson", "title = 'a/b'\ncompetence = 'urn:a:b'", false},
		{"lesson", "title = 'A'\ncompetence = 'no uri'", false},
		{"lesson", "title = 'A'\ncompetence = 'urn:a:b'\nsource = 'promotion'", false},
		{"lesson", "title = 'A'\ncompetence = 'urn:a:b'\ncostumer = 'c'", false},
	} {
		var schema jsonschema.Schema
		var document map[string]any
		text, readErr := schemas.Read(c.file)
		converted, convertErr := asjson.File("a.toml", []byte(c.content))
		if err := errors.Join(readErr, convertErr, json.Unmarshal(text, &schema), json.Unmarshal(converted, &document)); err != nil {
			t.Fatal(err)
		}
		resolved, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(document); (err == nil) != c.valid || parsers[c.file]([]byte(c.content)) != c.valid {
			t.Errorf("%s should be valid: %t. The schema says %v of\n%s", c.file, c.valid, err, c.content)
		}
	}
}
