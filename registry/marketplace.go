package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillmoor/skillmoor/internal/asjson"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/lock"
)

// Plugin is an entry of a plugin marketplace. skillmoor takes it as a bundle of its skills.
type Plugin struct {
	Name, Description, Version string
	// Root is its folder: in the marketplace's own repository, unless it has a Source.
	Root string
	// Source is another repository, which the entry may hold to a Ref or a commit, its SHA.
	Source   *source.Source
	Ref, SHA string
	// Broken is why the entry cannot be used, or nil.
	Broken *fault.Error

	listed []string // folders, from Root
}

// The places of a marketplace's file, and of a plugin's own.
var (
	marketplaceFiles = []string{".claude-plugin/marketplace.json", ".github/plugin/marketplace.json"}
	pluginFiles      = []string{".claude-plugin/plugin.json", ".github/plugin/plugin.json", "plugin.json"}
)

// paths is a list, or its one item.
type paths []string

func (p *paths) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(p))
}

type rawPlugin struct {
	Name, Description, Version string
	Source                     json.RawMessage
	Skills                     paths
}

// readFirst decodes the first of some JSON files in a folder that exists, and returns its path.
func readFirst[T any](s *Snapshot, dir string, names []string, into *T) (string, error) {
	for _, name := range names {
		name = path.Join(dir, name)
		data, err := s.ReadFile(name)
		if err != nil {
			return name, err
		} else if data == nil {
			continue
		}
		if data, err = asjson.File(name, data); err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			return name, fault.New(fault.ManifestInvalid, "this cannot be read: %v", err).At(name, 0).WithHint("that file is in %s; its author can correct it", s.name)
		}
		return name, nil
	}
	return "", nil
}

// Plugins returns the entries of the snapshot's marketplace.json, sorted by name, or none if it has none.
func (s *Snapshot) Plugins() ([]*Plugin, error) {
	return s.plugins.get("", func() (plugins []*Plugin, err error) {
		var market struct {
			Metadata struct{ PluginRoot string }
			Plugins  []json.RawMessage
		}
		file, err := readFirst(s, ".", marketplaceFiles, &market)
		for _, entry := range market.Plugins {
			var raw rawPlugin
			cause := json.Unmarshal(entry, &raw) // it reads what it can
			p := &Plugin{Name: skill.LegalName(raw.Name), Description: raw.Description, Version: raw.Version, listed: raw.Skills}
			if cause = cmp.Or(cause, p.locate(raw.Source, market.Metadata.PluginRoot)); cause != nil {
				p.Broken = fault.New(fault.ManifestInvalid, "the plugin %s cannot be used: %v", p.Name, cause).At(file, 0).WithHint("that file is in %s; skillmoor takes plugins only from git", s.name)
			}
			if p.Name != "" {
				plugins = append(plugins, p)
			}
		}
		slices.SortStableFunc(plugins, func(a, b *Plugin) int { return cmp.Compare(a.Name, b.Name) })
		return slices.CompactFunc(plugins, func(a, b *Plugin) bool { return a.Name == b.Name }), err
	})
}

// Plugin returns the marketplace's entry with a legal name, or nil.
func (s *Snapshot) Plugin(name string) (*Plugin, error) {
	plugins, err := s.Plugins()
	if i, found := slices.BinarySearchFunc(plugins, name, func(p *Plugin, name string) int { return cmp.Compare(p.Name, name) }); found {
		return plugins[i], nil
	}
	return nil, err
}

func (p *Plugin) locate(raw json.RawMessage, pluginRoot string) error {
	var from struct{ Source, Repo, URL, Path, Ref, SHA string }
	switch {
	case json.Unmarshal(raw, &from.Path) == nil:
		if root := path.Clean(pluginRoot); !strings.HasPrefix(path.Clean(from.Path)+"/", root+"/") { // some give it twice
			from.Path = path.Join(root, from.Path)
		}
	case json.Unmarshal(raw, &from) != nil:
		return errors.New("its source is neither a path nor a repository")
	case !slices.Contains([]string{"github", "url", "git-subdir", "git"}, from.Source):
		return fmt.Errorf("its source is %q, not a git repository", from.Source)
	default:
		src, err := source.Parse(cmp.Or(from.Repo, from.URL), "")
		switch {
		case err != nil:
			return err
		case src.HadSecret || src.Scheme == source.Path:
			return errors.New("its source is not a URL without a login")
		case from.SHA != "" && !lock.IsCommitID(from.SHA):
			return fmt.Errorf("its sha, %q, is not a commit id", from.SHA)
		}
		from.Path, src.Within = path.Join(src.Within, from.Path), ""
		p.Source, p.Ref, p.SHA = &src, from.Ref, from.SHA
	}
	if p.Root = path.Clean(strings.TrimPrefix(from.Path, "/")); !fs.ValidPath(p.Root) {
		return errors.New("its path leads out of the repository")
	}
	return nil
}

// SkillsIn returns the folders of the plugin's skills in the snapshot that holds its Root:
// those that it lists, or else those in its skills folder. It reads none of them.
func (p *Plugin) SkillsIn(s *Snapshot) (dirs []string, err error) {
	v, err := s.survey(".")
	if err != nil {
		return nil, err
	}
	listed, required := p.listed, true
	if listed == nil {
		var own struct {
			Skills     paths
			Extensions map[string]struct{ Skills paths } // as Awesome Copilot has them
		}
		if _, err := readFirst(s, p.Root, pluginFiles, &own); Pending(err) { // all else in that file is none of our business
			return nil, err
		}
		listed, required = append(slices.Clone(own.Skills), "skills"), false
		for _, name := range slices.Sorted(maps.Keys(own.Extensions)) {
			for _, dir := range own.Extensions[name].Skills {
				listed = append(listed, dir, "/"+dir) // it fills its plugins from the root only when it publishes them
			}
		}
	}
	for _, name := range listed {
		if !strings.HasPrefix(name, "/") || required {
			name = p.Root + "/" + name
		}
		found, err := s.skillsAt(v, name)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && required {
			return nil, fault.New(fault.NotFound, "the plugin %s lists %s, which is no skill in %s", p.Name, path.Clean(name), s.name).WithHint("add its other skills by name")
		}
		dirs = append(dirs, found...)
	}
	if dirs == nil && v.byPath()[p.Root] != nil {
		dirs = []string{p.Root}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}

// skillsAt returns the skill at a path, or else the skills directly in it.
func (s *Snapshot) skillsAt(v *survey, name string) (dirs []string, err error) {
	dir, err := s.resolve(name)
	switch {
	case skill.IsMarkdown(path.Base(dir.path)):
		return s.skillsAt(v, path.Dir(dir.path))
	case leadsNowhere(err) || err == nil && dir.mode != filemode.Dir:
		return nil, nil
	case err != nil:
		return nil, err
	case v.byPath()[dir.path] != nil:
		return []string{dir.path}, nil
	}
	entries, err := s.view.list(dir)
	errs := []error{err}
	for _, entry := range entries {
		child, err := s.follow(dir.child(entry))
		if errs = append(errs, onlyPending(err)); err == nil && v.byPath()[child.path] != nil {
			dirs = append(dirs, child.path)
		}
	}
	return dirs, errors.Join(errs...)
}
