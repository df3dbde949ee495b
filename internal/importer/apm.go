package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// apmDependency is an item of dependencies.apm.
type apmDependency struct {
	Git, Path, Ref, Alias string
	Skills                []string
}

// UnmarshalYAML also takes [host/]owner/repo[/path][#ref], a URL or a folder.
func (d *apmDependency) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		type plain apmDependency
		return node.Decode((*plain)(d))
	}
	d.Git, d.Ref, _ = strings.Cut(node.Value, "#")
	parts, length := strings.Split(d.Git, "/"), 2
	if strings.Contains(parts[0], ".") {
		length = 3
	}
	if source.IsPath(d.Git) || strings.HasPrefix(d.Git, "~") {
		d.Git, d.Path = "", d.Git
	} else if !strings.Contains(d.Git, "://") && !strings.Contains(d.Git, "@") && len(parts) > length {
		d.Git, d.Path = strings.Join(parts[:length], "/"), strings.Join(parts[length:], "/")
	}
	return nil
}

type apmPin struct {
	Repo       string   `yaml:"repo_url"`
	Host       string   `yaml:"host"`
	Port       int      `yaml:"port"`
	Path       string   `yaml:"virtual_path"`
	LocalPath  string   `yaml:"local_path"`
	Commit     string   `yaml:"resolved_commit"`
	Ref        string   `yaml:"resolved_ref"`
	Constraint string   `yaml:"constraint"`
	Subset     []string `yaml:"skill_subset"`
	Deployed   []string `yaml:"deployed_files"`
}

func readYAML[T any](f *Found, place Place, file string, into *T) (found bool, err error) {
	content, found, err := f.open(place, file)
	if !found {
		return false, err
	}
	if err := yaml.Unmarshal([]byte(content), into); err != nil {
		return true, invalid(file, 0, "this cannot be read: %s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	return true, nil
}

func (f *Found) readAPM(place Place) error {
	type needs struct {
		APM []apmDependency `yaml:"apm"`
		MCP []yaml.Node     `yaml:"mcp"`
	}
	var config struct {
		Targets      yaml.Node
		Dependencies needs
		Development  needs `yaml:"devDependencies"`
		Scripts      map[string]yaml.Node
	}
	var lock struct{ Dependencies []apmPin }
	home := ""
	if place.Global {
		home = ".apm/"
	}
	if found, err := readYAML(f, place, home+"apm.yml", &config); !found || err != nil {
		return err
	}
	if _, err := readYAML(f, place, home+"apm.lock.yaml", &lock); err != nil {
		return err
	}
	for _, target := range append(config.Targets.Content, &config.Targets) {
		f.addAgents(strings.FieldsFunc(target.Value, func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	asked := slices.Concat(config.Dependencies.APM, config.Development.APM)
	unlocked := slices.Clone(asked)
	for _, pin := range lock.Dependencies {
		var d apmDependency // it has none if another package needs it
		if i := slices.IndexFunc(asked, pin.answers); i >= 0 {
			d = asked[i]
		}
		unlocked = slices.DeleteFunc(unlocked, pin.answers)
		f.addAPMPin(pin, d)
	}
	for _, d := range unlocked {
		if d.Alias != "" && d.Path != "" && d.Skills == nil {
			d.Skills = []string{d.Alias}
		}
		f.addAPM(d.skill(), d.Skills)
	}
	for _, server := range slices.Concat(config.Dependencies.MCP, config.Development.MCP) {
		var named struct{ Name string }
		_ = server.Decode(&named) // or it is only a name
		f.skip(APM, cmp.Or(named.Name, server.Value), "it is an MCP server")
	}
	for _, name := range slices.Sorted(maps.Keys(config.Scripts)) {
		f.skip(APM, name, "it is a script")
	}
	return nil
}

func (d apmDependency) skill() Skill {
	s := Skill{Tool: APM, Source: d.Git, Within: folderOf(d.Path), Ref: d.Ref}
	if d.Git == "" {
		return Skill{Tool: APM, Source: d.Path, Local: true}
	}
	if strings.ContainsAny(d.Ref, "^~<>=*") || strings.HasSuffix(d.Ref, ".x") {
		s.Ref, s.Range = "", d.Ref
	}
	return s
}

func (pin apmPin) answers(d apmDependency) bool {
	if pin.LocalPath != "" || d.Git == "" {
		return d.Git == "" && path.Clean(d.Path) == path.Clean(pin.LocalPath)
	}
	src, err := source.Parse(d.Git, "")
	identity := strings.ToLower(src.Identity())
	return err == nil && folderOf(d.Path) == folderOf(pin.Path) && strings.HasPrefix(identity, strings.ToLower(pin.Host)) &&
		strings.HasSuffix("/"+identity, "/"+strings.ToLower(strings.TrimSuffix(strings.Trim(pin.Repo, "/"), ".git")))
}

var deployedSkill = text.Pattern(`(?:^|/)skills/([^/]+)`)

func (f *Found) addAPMPin(pin apmPin, d apmDependency) {
	s := d.skill() // apm.yml alone says whether it is reached over SSH
	if d.Git == "" && pin.LocalPath == "" {
		s = Skill{Tool: APM, Source: pin.Repo, Within: folderOf(pin.Path)}
		if host := cmp.Or(pin.Host, "github.com"); !source.IsURL(pin.Repo) {
			s.Source = "https://" + strings.TrimSuffix(fmt.Sprint(host, ":", pin.Port), ":0") + "/" + pin.Repo
		}
	}
	s.Source, s.Commit, s.Ref, s.Range = cmp.Or(pin.LocalPath, s.Source), pin.Commit, cmp.Or(pin.Ref, s.Ref), cmp.Or(pin.Constraint, s.Range)
	names := pin.Subset
	for _, file := range pin.Deployed {
		if m := deployedSkill().FindStringSubmatch(strings.ReplaceAll(file, `\`, "/")); m != nil && len(pin.Subset) == 0 && !slices.Contains(names, m[1]) {
			names = append(names, m[1])
		}
	}
	if len(names) == 0 && len(pin.Deployed) > 0 {
		f.skip(APM, strings.TrimSuffix(pin.Repo+"/"+pin.Path, "/"), "it holds no skill, only such things as prompts and instructions")
		return
	}
	f.addAPM(s, names)
}

// addAPM adds the named skills of a package, or else all of them.
func (f *Found) addAPM(s Skill, names []string) {
	if len(names) == 0 {
		f.Skills = append(f.Skills, s)
	}
	for _, name := range names {
		s.Name = path.Base(name)
		f.Skills = append(f.Skills, s)
	}
}
