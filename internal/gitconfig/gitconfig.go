// Package gitconfig is the user's git settings, as far as git clone would go by them.
package gitconfig

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
)

// Config is the settings in the order that git read them. The zero Config has none.
type Config struct{ settings []setting }

// setting is section.subsection.name = value. Only the subsection has letter case.
type setting struct{ section, subsection, name, value string }

// Load asks git, once. Where git is not installed there are no settings.
var Load = sync.OnceValues(func() (Config, error) {
	// It runs in the working directory, so that includeIf "gitdir:" counts as it would for a clone there.
	fields, err := gitcmd.In("").Fields(context.Background(), nil, "config", "--list", "--show-scope", "-z")
	const unknownOption = 129 // before git 2.26
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || exit.ExitCode() == unknownOption) {
		return Config{}, nil
	} else if err != nil { // going on could pass by a mirror or a proxy
		return Config{}, fault.New(fault.FetchFailed, "git cannot read its settings: %v", err).WithHint("correct them; git config --list shows the same")
	}
	var c Config
	for pair := range slices.Chunk(fields, 2) {
		if scope := pair[0]; scope != "local" && scope != "worktree" && len(pair) == 2 {
			c.settings = append(c.settings, parse(pair[1]))
		}
	}
	return c, nil
})

func parse(line string) setting {
	key, value, hasValue := strings.Cut(line, "\n")
	if !hasValue {
		value = "true"
	}
	section, rest, _ := strings.Cut(key, ".")
	last := strings.LastIndex(rest, ".")
	return setting{section, rest[:max(last, 0)], rest[last+1:], value}
}

// Get returns the last value of section.name, which are given in lower case.
func (c Config) Get(section, name string) string {
	for _, s := range slices.Backward(c.settings) {
		if s.section == section && s.subsection == "" && s.name == name {
			return s.value
		}
	}
	return ""
}

// Rewrite applies the url.BASE.insteadOf with the longest prefix of an address. For pushing, any pushInsteadOf comes first.
func (c Config) Rewrite(address string, pushing bool) string {
	names := []string{"insteadof"}
	if pushing {
		names = append(names, "pushinsteadof")
	}
	rewritten := address
	for _, name := range names {
		longest := -1
		for _, s := range c.settings {
			if rest, ok := strings.CutPrefix(address, s.value); ok && s.section == "url" && s.name == name && len(s.value) > longest {
				rewritten, longest = s.subsection+rest, len(s.value)
			}
		}
	}
	return rewritten
}

// HTTP returns the values of http.NAME that hold for a URL, of which the last counts unless
// the setting is a list. As in git, one for a closer URL hides any that come after it.
func (c Config) HTTP(u *url.URL, name string) (values []string) {
	closest := 0
	for _, s := range c.settings {
		if s.section != "http" || s.name != name {
			continue
		}
		if closeness, matches := match(s.subsection, u); matches && closeness >= closest {
			values, closest = append(values, s.value), closeness
		}
	}
	return values
}

func match(pattern string, u *url.URL) (closeness int, matches bool) {
	if pattern == "" {
		return 0, true
	}
	p, err := url.Parse(pattern)
	if err != nil || p.Scheme != u.Scheme || portOf(p) != portOf(u) {
		return 0, false
	}
	labels := func(u *url.URL) string { return strings.ReplaceAll(strings.ToLower(u.Hostname()), ".", "/") }
	sameHost, _ := path.Match(labels(p), labels(u)) // a * stands for one label
	prefix := strings.TrimSuffix(p.Path, "/") + "/"
	return len(p.Hostname())<<16 + len(prefix), sameHost && strings.HasPrefix(u.Path+"/", prefix)
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}
