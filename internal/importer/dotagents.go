package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

type dotagentsPin struct {
	Source string `toml:"source"`
	URL    string `toml:"resolved_url"`
	Path   string `toml:"resolved_path"`
	Commit string `toml:"resolved_commit"`
}

func readTOML[T any](f *Found, place Place, file string, into *T) (found bool, err error) {
	content, found, err := f.open(place, file)
	if !found {
		return false, err
	}
	if _, err := tomldoc.Decode(content, into); err != nil {
		line, cause := tomldoc.Explain(err)
		return true, invalid(file, line, "%s", cause)
	}
	return true, nil
}

func (f *Found) readDotagents(place Place) error {
	var config struct {
		Forge  string `toml:"defaultRepositorySource"`
		Agents []string
		Skills []struct {
			Name, Source, Ref, Path string
			Exclude                 []string
		}
		MCP, Subagents []struct{ Name string }
		Hooks          []struct{ Event string }
	}
	var lock struct{ Skills map[string]dotagentsPin }
	home := ""
	if place.Global {
		home = ".agents/"
	}
	if found, err := readTOML(f, place, home+"agents.toml", &config); !found || err != nil {
		return err
	}
	if _, err := readTOML(f, place, home+"agents.lock", &lock); err != nil {
		return err
	}
	f.addAgents(append(config.Agents, "universal")...)
	var wildcards []Skill
	for _, entry := range config.Skills {
		s := dotagentsSkill(entry.Source, cmp.Or(config.Forge, "github"))
		s.Ref = cmp.Or(entry.Ref, s.Ref)
		pinned := func(name string) bool {
			pin, locked := lock.Skills[name]
			if locked = locked && pin.Source == entry.Source; locked {
				s := s
				s.Name, s.Path, s.Commit = name, folderOf(cmp.Or(pin.Path, entry.Path)), pin.Commit
				if pin.URL != "" && pin.Path == "" && pin.Commit == "" {
					f.skip(Dotagents, name, "it comes from %s, not from a git repository", source.Redact(pin.URL))
				} else {
					f.Skills = append(f.Skills, s)
				}
			}
			return locked
		}
		if entry.Name != "*" {
			if s.Name, s.Path = entry.Name, folderOf(entry.Path); !pinned(entry.Name) {
				f.Skills = append(f.Skills, s)
			}
			continue
		}
		some := false
		for _, name := range slices.Sorted(maps.Keys(lock.Skills)) {
			some = !slices.Contains(entry.Exclude, name) && pinned(name) || some
		}
		if s.Within, s.Except = folderOf(entry.Path), entry.Exclude; !some {
			wildcards = append(wildcards, s)
		}
	}
	f.Skills = append(f.Skills, wildcards...) // last, since a skill that is named outranks them
	for _, server := range config.MCP {
		f.skip(Dotagents, server.Name, "it is an MCP server")
	}
	for _, subagent := range config.Subagents {
		f.skip(Dotagents, subagent.Name, "it is a subagent")
	}
	for _, hook := range config.Hooks {
		f.skip(Dotagents, hook.Event, "it is a hook")
	}
	return nil
}

func dotagentsSkill(from, forge string) Skill {
	s := Skill{Tool: Dotagents}
	if dir, local := strings.CutPrefix(from, "path:"); local {
		s.Source, s.Local = dir, true
		return s
	}
	address, whole := strings.CutPrefix(from, "git:")
	if s.Source = address; whole {
		return s
	}
	// A ref follows an @ in the path, and may have slashes of its own.
	address = strings.TrimPrefix(address, "@")
	_, after, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		after = address
	}
	path := len(address) - len(after) + max(strings.Index(after, "/"), 0)
	repo, ref, _ := strings.Cut(address[path:], "@")
	if s.Source, s.Ref = address[:path]+repo, ref; !source.IsURL(s.Source) {
		s.Source = "https://" + forge + ".com/" + s.Source
	}
	return s
}
