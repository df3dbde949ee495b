package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// target is one argument of add: a ref, a repository, or a folder on disk.
type target struct {
	text string
	// A ref, whose provider may still have to be found.
	ref lock.Ref
	// A repository.
	provider        string
	within, browsed string
	// A real folder. With a provider too, it is a checkout of that.
	folder string
}

// targets reads the arguments of a command. providers gains any that they bring.
type targets struct {
	*Project
	providers map[string]lock.Provider
	rules     *policy.Policy // once checkSources has run
	name      string         // from --provider
	whole     bool           // the flags pick skills, so a bare word is a provider or a folder
}

func (ts *targets) parse(arg string) (target, error) {
	t := target{text: arg, within: "."}
	first, rest, slashed := strings.Cut(arg, "/")
	_, isProvider := ts.providers[first]
	if ts.options.RefsOnly {
		if isProvider && slashed {
			arg = first + ":" + rest
		}
		return ts.parseRef(t, arg)
	}
	info, err := os.Stat(arg)
	isFolder := err == nil && info.IsDir()
	switch {
	case source.IsPath(arg) || (source.IsURL(arg) || ts.isAlias(arg)) && !isFolder && !ts.isRef(arg):
		return ts.parseSource(t, arg)
	case isProvider && !slashed && ts.whole:
		t.provider = first
		return t, nil
	case isProvider && slashed && !livesAt(ts.providers[first].Source, first):
		return ts.parseRef(t, first+":"+rest)
	case isFolder && (slashed || ts.whole || len(ts.providers) == 0):
		return ts.parseSource(t, "./"+arg)
	case slashed && !strings.Contains(first, ":"):
		return ts.parseSource(t, arg)
	}
	return ts.parseRef(t, arg)
}

// isRef tells core:skills/pdf@1.2 from an address.
func (ts *targets) isRef(arg string) bool {
	name, _, _ := strings.Cut(arg, ":")
	_, known := ts.providers[name]
	return known && !strings.Contains(arg, "://")
}

// isAlias reports whether host:path is meant for ssh, though the host has no dot. A
// provider's name that was mistyped must not be taken for one.
func (ts *targets) isAlias(arg string) bool {
	host, path, _ := strings.Cut(arg, ":")
	return lock.ValidProvider(host) && (strings.HasSuffix(path, ".git") || strings.IndexAny(path, "/~") == 0 || ts.whole && strings.Contains(path, "/"))
}

func livesAt(src source.Source, owner string) bool {
	return strings.HasPrefix(src.Identity(), "github.com/"+strings.ToLower(owner)+"/")
}

func (ts *targets) parseRef(t target, arg string) (_ target, err error) {
	if source.HasLogin(arg) && !ts.options.RefsOnly {
		_, err := source.Parse(arg, ts.cwd)
		return t, err
	}
	if t.ref, err = lock.ParseRef(arg); err != nil {
		return t, fault.New(fault.Usage, "%v", err).WithHint("a ref is provider:skill, or provider:skill@range")
	}
	t.ref = t.ref.Legal()
	if t.ref.Provider = cmp.Or(t.ref.Provider, ts.name); t.ref.Provider != "" {
		return t, checkProvider(ts.providers, t.ref.Provider)
	}
	return t, nil
}

func checkProvider(providers map[string]lock.Provider, name string) error {
	if _, known := providers[name]; known {
		return nil
	}
	return fault.New(fault.ProviderNotFound, "this project has no provider named %s", name).
		WithHint("%s", text.Suggest(name, sortedKeys(providers), "skillmoor provider add "+text.Arg(name)+" URL"))
}

func (ts *targets) parseSource(t target, arg string) (target, error) {
	src, err := source.Parse(arg, ts.cwd)
	if err != nil {
		return t, err
	}
	t.text = src.URL
	if src.Scheme == source.Path {
		if t.folder, err = existingFolder(src); err != nil {
			return t, err
		}
		if !gitfetch.IsBare(t.folder) {
			return t, nil
		}
		src, t.folder = ts.localRepository(t.folder), ""
	}
	t.within, t.browsed = cmp.Or(src.Within, "."), src.Browsed
	t.provider, err = ts.register(src)
	return t, err
}

func existingFolder(src source.Source) (string, error) {
	dir := src.Dir
	if skill.IsMarkdown(filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.New(fault.ProviderNotFound, "there is no folder %s", src.URL).WithHint("check the path; it is taken from the working directory")
	}
	return realPath(dir)
}

// localRepository returns the source for a repository on this machine. One inside the
// project gets a relative path, which holds on every clone.
func (p *Project) localRepository(dir string) source.Source {
	if !p.options.Global && p.holds(dir) {
		if src, err := source.Parse("./"+p.label(dir), p.root); err == nil {
			return src
		}
	}
	return source.FromDir(dir)
}

// register returns the name of the provider at src, which it adds if there is none.
func (ts *targets) register(src source.Source) (string, error) {
	name := cmp.Or(ts.name, providerAt(ts.providers, src), freeName(src, ts.providers))
	known, taken := ts.providers[name]
	switch {
	case !lock.ValidProvider(name):
		return "", fault.New(fault.Usage, "%q cannot be a provider's name", name).WithHint("use letters, digits and hyphens")
	case taken && !known.Source.Same(src):
		return "", fault.New(fault.Usage, "the provider %s is already %s", name, known.Source.URL).
			WithHint("choose another name, or change its URL in %s", lock.ManifestFile)
	case !taken:
		ts.providers[name] = lock.Provider{Source: src}
	}
	if src.HadSecret {
		if login := ts.providers[name].Source; login.Scheme == src.Scheme { // for this one command
			login.Login = src.Login
			ts.registry.Provider(name, login)
		}
		ts.warn(fault.Warn("login-not-stored", "the login in the URL of %s is not stored", name))
	}
	return name, nil
}

// freeName names a provider after its owner, or its repository.
func freeName(src source.Source, providers map[string]lock.Provider) string {
	owner, repo := src.Names()
	base := cmp.Or(skill.LegalName(owner+"-"+repo), "provider")
	candidates := []string{cmp.Or(skill.LegalName(owner), base), base}
	for n := 0; ; n++ {
		name := base + "-" + strconv.Itoa(n)
		if n < len(candidates) {
			name = candidates[n]
		}
		if _, taken := providers[name]; !taken {
			return name
		}
	}
}

func (ts *targets) provider(name string) *registry.Provider {
	return ts.registry.Provider(name, ts.providers[name].Source)
}

// qualify finds the one provider that has the skill which a bare name names.
func (ts *targets) qualify(ctx context.Context, ref lock.Ref) (lock.Ref, error) {
	if ref.Provider != "" {
		return ref, nil
	}
	if request := ts.manifest.Skills[ref.Skill]; request.Ref.Provider != "" {
		request.Ref.Range = ref.Range
		return request.Ref, nil
	}
	if entry := ts.lock.Skills[ref.Skill]; ts.manifest.SameSource(entry) {
		entry.Ref.Range = ref.Range
		return entry.Ref, nil
	}
	names := sortedKeys(ts.providers)
	if len(names) == 0 {
		return ref, fault.New(fault.NotFound, "there is no provider to look for %s in", ref.Skill).
			WithHint("give its source: skillmoor add OWNER/REPO --skill %s", text.Arg(ref.Skill))
	}
	misses, err := registry.Each(ctx, names, func(name string) (*fault.Error, error) {
		_, err := ts.trackIn(ts.providers, lock.Ref{Provider: name, Skill: ref.Skill}).Best(lock.Any, false)
		if fault.Is(err, fault.NotFound) {
			if isPlugin, err := ts.hasPlugin(name, ref.Skill); isPlugin || err != nil {
				return nil, err
			}
			return fault.List(err)[0], nil
		}
		return nil, err
	})
	if err != nil {
		return ref, err
	}
	var candidates []string
	hint := "skillmoor add PROVIDER --list shows a provider's skills"
	for i, miss := range misses {
		if miss == nil {
			ref.Provider = names[i]
			candidates = append(candidates, ref.Bare().String())
		} else if strings.HasPrefix(miss.Hint, "did you mean") {
			hint = miss.Hint
		}
	}
	if _, isProvider := ts.providers[ref.Skill]; isProvider {
		hint = ref.Skill + " is a provider: choose among its skills with --list, --skill or --all"
	}
	switch len(candidates) {
	case 0:
		return ref, fault.New(fault.NotFound, "no provider has a skill named %s", ref.Skill).WithHint("%s", hint)
	case 1:
		return ref, nil
	}
	return ref, fault.New(fault.Ambiguous, "%d providers have a skill named %s", len(candidates), ref.Skill).
		WithDetails(candidates...).WithHint("name one, such as %s", candidates[0])
}
