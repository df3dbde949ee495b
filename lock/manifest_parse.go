package lock

import (
	"cmp"
	"path"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// ParseManifest reads the skills.toml of the project in dir.
func ParseManifest(data []byte, dir string) (*Manifest, error) {
	p := manifestParser{file: file{ManifestFile, text.Decode(data)}}
	p.m = &Manifest{Providers: map[string]Provider{}, Skills: map[string]Request{}, dir: dir, saved: data}
	if err := p.parse(); err != nil {
		return nil, err
	}
	return p.m, nil
}

type manifestParser struct {
	file
	meta toml.MetaData
	m    *Manifest
}

// Entries of both tables are a string, which is short for the first field, or a table.
type (
	rawProvider struct {
		Git    string `toml:"git"`
		Branch string `toml:"branch"`
		Layer  *Layer `toml:"layer"`
	}
	rawRequest struct {
		Ref     string            `toml:"ref"`
		Path    string            `toml:"path"`
		Branch  string            `toml:"branch"`
		Rev     string            `toml:"rev"`
		Agents  []string          `toml:"agents"`
		Active  *bool             `toml:"active"`
		Plugins []Ref             `toml:"plugins"`
		Grant   skill.Permissions `toml:"grant"`
	}
)

func manifestKeys(table toml.Key) []string {
	switch {
	case len(table) == 0:
		return []string{"install", "providers", "skills", "policy", "mcp", "lessons"}
	case table[0] == "policy":
		return policyKeys(table)
	case table[0] == "mcp":
		return []string{"schema_dirs"}
	case table[0] == "lessons":
		return []string{"private_names"}
	case table[0] == "install":
		return []string{"agents"}
	case table[0] == "providers":
		return []string{"git", "branch", "layer"}
	case len(table) > 2:
		return []string{"filesystem_read", "filesystem_write", "network", "shell"}
	default:
		return []string{"ref", "path", "branch", "rev", "agents", "active", "plugins", "grant"}
	}
}

func (p *manifestParser) parse() (err error) {
	var raw struct {
		Install struct {
			Agents []string `toml:"agents"`
		} `toml:"install"`
		Providers map[string]toml.Primitive `toml:"providers"`
		Skills    map[string]toml.Primitive `toml:"skills"`
		Policy    Policy                    `toml:"policy"`
		MCP       struct {
			SchemaDirs []string `toml:"schema_dirs"`
		} `toml:"mcp"`
		Lessons struct {
			PrivateNames []string `toml:"private_names"`
		} `toml:"lessons"`
	}
	if p.meta, err = tomldoc.Decode(p.text, &raw); err != nil {
		if line := p.conflictLine(); line > 0 {
			return fault.New(fault.ProjectInvalid, "the file has merge conflict markers").At(p.name, line).
				WithHint("resolve them by hand, then run skillmoor lock")
		}
		return p.syntaxError(err).WithHint("correct that line; the file is TOML, so text goes in quotes")
	}
	if err := p.checkTables(p.meta, "providers", "skills"); err != nil {
		return err
	}
	providers, err := decodeEntries(p, "providers", raw.Providers, func(git string) rawProvider { return rawProvider{Git: git} })
	if err != nil {
		return err
	}
	requests, err := decodeEntries(p, "skills", raw.Skills, func(ref string) rawRequest { return rawRequest{Ref: ref} })
	if err != nil {
		return err
	}
	if err := p.unknownKey(p.meta, manifestKeys); err != nil {
		return err
	}

	p.m.Agents, p.m.Policy = raw.Install.Agents, raw.Policy
	if err := p.m.Policy.settle(p.file, p.meta); err != nil {
		return err
	}
	if err := p.checkAgents(toml.Key{"install", "agents"}, p.m.Agents); err != nil {
		return err
	}
	p.m.PrivateNames = raw.Lessons.PrivateNames
	for _, name := range p.m.PrivateNames {
		if skill.LegalName(name) == "" {
			return p.errorAt(toml.Key{"lessons", "private_names"}, "the private name %q has no letter or digit", name).WithHint("remove it")
		}
	}
	for _, dir := range raw.MCP.SchemaDirs {
		clean := path.Clean(strings.ReplaceAll(dir, `\`, "/"))
		if !validPath(clean) || clean == "." {
			return p.errorAt(toml.Key{"mcp", "schema_dirs"}, "%q is not a folder below the project's", dir).WithHint("give a relative path, such as _model")
		}
		p.m.SchemaDirs = append(p.m.SchemaDirs, clean)
	}
	for _, name := range sortedKeys(providers) {
		if p.m.Providers[name], err = p.provider(name, providers[name]); err != nil {
			return err
		}
	}
	keys := sortedKeys(requests)
	for _, key := range keys {
		if p.m.Skills[key], err = p.request(key, requests[key]); err != nil {
			return err
		}
	}
	return p.checkKeys(keys)
}

func decodeEntries[T any](p *manifestParser, table string, values map[string]toml.Primitive, short func(string) T) (map[string]T, error) {
	entries := make(map[string]T, len(values))
	for _, name := range sortedKeys(values) {
		var entry T
		var err error
		switch p.meta.Type(table, name) {
		case "Integer", "Float", "Bool", "Datetime", "Array", "ArrayHash":
			return nil, p.errorAt(toml.Key{table, name}, "%s must be a string or a table", toml.Key{table, name}).
				WithHint("its table takes the keys %s", strings.Join(manifestKeys(toml.Key{table}), ", "))
		}
		if text := ""; p.meta.PrimitiveDecode(values[name], &text) == nil {
			entry = short(text)
		} else if err = p.meta.PrimitiveDecode(values[name], &entry); err != nil {
			return nil, p.syntaxError(err).WithHint("correct that value")
		}
		entries[name] = entry
	}
	return entries, nil
}

func (p *manifestParser) checkAgents(key toml.Key, ids []string) error {
	for _, id := range ids {
		if _, known := agent.Find(id); !known {
			return p.errorAt(key, "unknown agent %q", id).WithHint("%s", agent.Suggest(id))
		}
	}
	return nil
}

func (p *manifestParser) provider(name string, raw rawProvider) (Provider, error) {
	key := toml.Key{"providers", name}
	src, err := source.Parse(raw.Git, p.m.dir)
	switch {
	case !ValidProvider(name):
		return Provider{}, p.errorAt(key, "%q cannot be a provider's name", name).WithHint("use letters, digits and hyphens")
	case err != nil:
		return Provider{}, p.errorAt(key, "provider %s: %v", name, err).WithHint("give the URL that git clone takes")
	case src.HadSecret:
		return Provider{}, p.errorAt(key, "the URL of provider %s holds a login, and this file is shared", name).
			WithHint("write %s, and change the secret if it was ever committed", src.URL)
	case src.Within != "" || src.Browsed != "":
		return Provider{}, p.errorAt(key, "provider %s names a place inside a repository", name).
			WithHint("write %s, and give the path in the skill's ref", src.URL)
	case raw.Layer != nil && raw.Layer.Name() == "":
		return Provider{}, p.errorAt(key, "provider %s has the layer %d", name, *raw.Layer).WithHint("give %s", Layers)
	}
	return Provider{Source: src, Branch: raw.Branch, Layer: *cmp.Or(raw.Layer, new(Layer))}, nil
}

func (p *manifestParser) request(name string, raw rawRequest) (Request, error) {
	key := toml.Key{"skills", name}
	r := Request{Branch: raw.Branch, Rev: raw.Rev, Agents: raw.Agents, Inactive: raw.Active != nil && !*raw.Active, Plugins: raw.Plugins, Grant: raw.Grant}
	if err := p.checkAgents(append(key, "agents"), r.Agents); err != nil {
		return r, err
	}
	if raw.Path != "" {
		if raw.Ref != "" || raw.Branch != "" || raw.Rev != "" {
			return r, p.errorAt(key, "%s has a path, so it cannot also have a ref, branch or rev", name).
				WithHint(`for a folder in a provider, write ref = "provider:path/to/skill"`)
		}
		r.Path = path.Clean(strings.ReplaceAll(raw.Path, `\`, "/"))
		return r, nil
	}

	var err error
	if r.Ref, err = ParseRef(raw.Ref); err != nil || r.Ref.Provider == "" {
		cause := "it names no provider"
		if err != nil {
			cause = err.Error()
		}
		if source.IsURL(raw.Ref) {
			cause = "it is a URL, which belongs under [providers]"
		}
		return r, p.errorAt(key, "the ref of %s is not valid: %s", name, cause).
			WithHint(`write %s = "provider:skill", or { path = "folder" } for a skill of your own`, name)
	}
	if _, known := p.m.Providers[r.Ref.Provider]; !known {
		return r, p.errorAt(key, "%s comes from %s, which is not under [providers]", name, r.Ref.Provider).
			WithHint("%s", text.Suggest(r.Ref.Provider, sortedKeys(p.m.Providers), `add `+r.Ref.Provider+` = "URL" under [providers]`))
	}
	if r.Rev != "" && r.Branch != "" || r.Ref.Range != "" && r.Rev+r.Branch != "" {
		return r, p.errorAt(key, "%s has more than one of a range, a branch and a rev", name).WithHint("keep one of them")
	}
	return r, nil
}
