package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// edition is the project's files as they are, as they would be, or as they were at some revision.
type edition struct {
	manifest *lock.Manifest
	lock     *lock.Lock
	// read returns a file of the project, or nil if there is none.
	read func(name string) ([]byte, error)
	// at follows a file's name in messages.
	at string
	// unsettled is set before resolving, when a pack that the manifest asks for may not be locked yet.
	unsettled bool
}

func (p *Project) policyOf(ctx context.Context, m *lock.Manifest, l *lock.Lock) (*policy.Policy, error) {
	return p.loadPolicy(ctx, edition{manifest: m, lock: l, read: p.readFile})
}

// policySoFar is the policy that a resolution goes by. The gates judge its outcome by the whole.
func (p *Project) policySoFar(ctx context.Context, m *lock.Manifest) (*policy.Policy, error) {
	return p.loadPolicy(ctx, edition{manifest: m, lock: p.lock, read: p.readFile, unsettled: true})
}

func (p *Project) loadPolicy(ctx context.Context, e edition) (*policy.Policy, error) {
	rules, m := &policy.Policy{}, e.manifest
	if err := rules.Add(lock.ManifestFile+e.at, "", &m.Policy, m.Providers, e.read); err != nil {
		return nil, err
	}
	for _, key := range m.Policy.Extends {
		if why := m.Mismatch(key, e.lock.Skills[key]); why != "" && e.unsettled {
			continue
		} else if why != "" {
			return nil, m.Policy.ErrorAt([]string{"extends"}, "the policy extends %s, which %s", key, why).
				WithHint("extends takes the name of a policy-pack of this project: add it, or run skillmoor lock")
		}
		_, err := registry.Do(ctx, func() (struct{}, error) { return struct{}{}, p.addPack(rules, e, key) })
		if err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (p *Project) addPack(rules *policy.Policy, e edition, key string) error {
	entry, name := e.lock.Skills[key], "the policy-pack "+key+e.at
	read := func(file string) ([]byte, error) { return e.read(path.Join(entry.Path, file)) }
	if !entry.IsPath() {
		w, _ := p.want(e.manifest, e.lock, key) // only a path skill can fail
		dir, _ := p.packagesFolder()
		held := cmp.Or(w.copyIn(filepath.Join(dir, key), none), &found{})
		if held.pkg == nil {
			var err error
			if held.pkg, _, err = w.write(); err != nil {
				return err
			}
		}
		read = held.pkg.Read
	}
	data, err := read(lock.PolicyFile)
	if err != nil {
		return err
	} else if data == nil || !entry.IsPath() && entry.Kind != skill.KindPolicyPack {
		return e.manifest.Policy.ErrorAt([]string{"extends"}, "the policy extends %s, which is not a policy-pack with a %s", key, lock.PolicyFile).
			WithHint("a pack has kind = \"policy-pack\" in its skill.toml, and a [policy] table in its %s", lock.PolicyFile)
	}
	table, err := lock.ParsePolicy(key+"/"+lock.PolicyFile, data)
	if err != nil {
		return err
	}
	err = rules.Add(name, key, table, e.manifest.Providers, read)
	rules.Layers[len(rules.Layers)-1].From = e.manifest.Providers[entry.Ref.Provider].Source
	return err
}

// policyPin returns what a policy needs to know of a skill.
func policyPin(m *lock.Manifest, key string, entry lock.Entry, notice registry.Notice) policy.Pin {
	if notice.Channel == "" {
		notice = registry.DefaultNotice(entry.Version)
	}
	return policy.Pin{
		Key: key, Kind: entry.Kind, Source: m.Providers[entry.Ref.Provider].Source, Digest: entry.Digest, License: entry.License,
		Permissions: slices.Concat(entry.Permissions, m.Skills[key].Grant.Items()), Channel: notice.Channel,
	}
}

func (w *want) policyPin(notice registry.Notice) policy.Pin {
	entry := w.entry
	entry.Claims, entry.Digest = w.claims, w.Digest // a path skill's are not in the lock
	return policyPin(w.manifest, w.key, entry, notice)
}

// forbidden returns a pin's violations as failures.
func (p *Project) forbidden(key string, entry lock.Entry, violations []policy.Violation) error {
	var errs []error
	for _, v := range violations {
		failure := fault.New(v.Code, "the policy forbids %s %s: %s", key, entry.Label(), v.Why).WithHint("%s", v.Hint)
		switch old := p.lock.Skills[key]; {
		case v.Approvable:
			failure.Hint = "once you have reviewed it: " + p.approveCommand(entry)
		case v.Hint != "":
		case old.Path != "" && old.Equal(entry):
			failure.At(lock.LockFile, lockLine(p.lockData, key)).Hint = "skillmoor update " + strings.Join(append(slices.Clone(p.newPacks), key), " ") + " looks for a version that is allowed, and skillmoor remove drops it"
		default:
			failure.Hint = "choose another skill or version, or have the policy changed"
		}
		errs = append(errs, failure)
	}
	return errors.Join(errs...)
}

// lockLine returns the line of an entry's table, or 0.
func lockLine(data []byte, key string) int {
	before, _, found := strings.Cut(string(data), "[skills."+key+"]")
	if !found {
		return 0
	}
	return 1 + strings.Count(before, "\n")
}

func (p *Project) approveCommand(entry lock.Entry) string { return p.commandOn("approve", entry) }

// commandOn returns a command about a skill's very content, which works though its provider is not recorded yet.
func (p *Project) commandOn(verb string, entry lock.Entry) string {
	if entry.IsPath() {
		return "skillmoor " + verb + " " + text.Arg("./"+p.typed(p.manifest.PathOf(lock.Request{Path: entry.Path})))
	}
	command := "skillmoor " + verb + " " + text.Arg(entry.Ref.String()+"@"+cmp.Or(entry.Tag, entry.Revision))
	if _, known := p.manifest.Providers[entry.Ref.Provider]; !known {
		return "skillmoor provider add " + text.Arg(entry.Ref.Provider) + " " + text.Arg(entry.Source) + " && " + command
	}
	return command
}

// checkUnmanaged enforces deny_unmanaged, in the folder of any agent: whoever uses that one would load the skill.
func (p *Project) checkUnmanaged(ctx context.Context, rules *policy.Policy, pl *plan) error {
	layer := rules.DeniesUnmanaged()
	if layer == "" {
		return nil
	}
	_, everywhere, err := p.installedFolders()
	if err != nil {
		return err
	}
	others, _ := fs.Glob(os.DirFS(p.root), ".*/skills") // many agents also read a folder of their own name
	for _, name := range others {
		if dir, err := p.inside(name); err == nil {
			everywhere[dir] = name
		}
	}
	labels, err := p.unmanaged(pl, sortedKeys(everywhere)...)
	if !p.options.Global { // and some look in subfolders, as far as git shows them
		for _, file := range p.git(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":(glob)**/.*/skills/**/"+skill.Markdown) {
			if _, err := os.Lstat(filepath.Join(p.root, file)); err == nil {
				labels = append(labels, path.Dir(file))
			}
		}
	}
	errs := []error{err}
	for _, label := range labels {
		dir := filepath.Join(p.root, label)
		if slices.ContainsFunc(pl.steps, func(s *step) bool { return s.state != unmanaged && contains(s.dir, dir) }) ||
			slices.ContainsFunc(pl.wants, func(w *want) bool { return w.local != nil && contains(w.folders[0], dir) }) {
			continue
		}
		failure := fault.New(fault.PolicyViolation, "%s is not managed by skillmoor (deny_unmanaged in %s)", label, layer).
			WithHint("move it out of the agent folders and add it as a path skill, run skillmoor import, or delete it")
		failure.About, errs = label+"/"+skill.Markdown, append(errs, failure)
	}
	return errors.Join(errs...)
}
