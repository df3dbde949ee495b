package project

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/sandbox"
)

// confinement is a locked skill, and what its scripts may do.
type confinement struct {
	key    string
	wants  []*want // the skill, and then its dependencies
	policy *policy.Policy
	sandbox.Setting
}

var skillDir = text.Pattern(`\$SKILL_DIR\b|\$\{SKILL_DIR\}`)

// expand replaces $SKILL_DIR, which the caller's shell does not know.
func (c *confinement) expand(word string) string {
	return skillDir().ReplaceAllLiteralString(word, c.Skills[0])
}

// confine gathers a skill's permissions: its own, the project's, and those for this once.
func (p *Project) confine(ctx context.Context, name string, once sandbox.Permissions) (*confinement, error) {
	if _, err := p.openLocked(ctx, nil); err != nil {
		return nil, err
	}
	key, err := p.oneKey(name)
	if err != nil {
		return nil, err
	}
	c := &confinement{key: key}
	if c.policy, err = p.policyOf(ctx, p.manifest, p.lock); err != nil {
		return nil, err
	}
	for _, needed := range p.lock.Closure(key) {
		w, err := p.want(p.manifest, p.lock, needed)
		if err != nil {
			return nil, err
		}
		dirs, err := p.folders().of(p.placed()[w.key].all, w.claims)
		if err != nil || len(dirs) == 0 {
			return nil, cmp.Or[error](err, fault.New(fault.Usage, "%s is installed for no agent", w.key))
		}
		c.wants, c.Skills = append(c.wants, w), append(c.Skills, filepath.Join(dirs[0], w.key))
	}
	if c.Project = p.root; p.options.Global {
		c.Project = p.cwd
	}
	if err := p.checkFlagPaths(c.Project, slices.Concat(once.Read, once.Write)); err != nil {
		return nil, err
	}
	c.Home, _ = os.UserHomeDir() // without one, it holds nothing to guard
	c.Grants = []sandbox.Grant{
		{Permissions: skill.PermissionsIn(c.wants[0].claims.Permissions), By: "the skill", Declared: true},
		{Permissions: p.manifest.Skills[key].Grant, By: lock.ManifestFile}, {Permissions: once, By: "this command"},
	}
	c.Denials = p.denials(c)
	pin := c.wants[0].policyPin(p.noticesOn(p.manifest, p.lock)[key])
	pin.Permissions = append(pin.Permissions, once.Items()...)
	return c, p.forbidden(key, c.wants[0].entry, c.policy.Judge(pin))
}

// checkFlagPaths refuses, in a folder below the project, a pattern that would open much more than it seems to.
func (p *Project) checkFlagPaths(project string, patterns []string) error {
	here, _ := filepath.Rel(project, p.cwd) // on another drive it is empty, which is not local
	if here == "." || !filepath.IsLocal(here) || p.options.Dir != "" {
		return nil
	}
	for _, pattern := range patterns {
		if first, _, _ := strings.Cut(path.Clean(filepath.ToSlash(pattern)), "/"); first == "." || first == ".." || strings.Contains(first, "*") {
			return fault.New(fault.Usage, "paths start from the project, so %s would not mean this folder", pattern).
				WithHint("give %s, or go to %s", text.Arg(path.Join(filepath.ToSlash(here), pattern)), text.Arg(project))
		}
	}
	return nil
}

// denials are the places that decide what skillmoor and the agents do, and those that the policy adds.
func (p *Project) denials(c *confinement) []sandbox.Denial {
	own := sandbox.Denial{By: "being skillmoor's or an agent's", Read: []string{sandbox.Literal(p.registry.Cache().Dir())}}
	keep := func(path string, err error) {
		if literal := sandbox.Literal(path); err == nil && !slices.Contains(own.Write, literal) {
			own.Write = append(own.Write, literal)
		}
	}
	keep(os.Executable())
	global, _, err := Options{Global: true}.start()
	keep(global, err)
	for key, request := range p.manifest.Skills {
		if request.Path != "" {
			keep(p.manifest.PathOf(request), nil)
		}
		for _, id := range p.placed()[key].all {
			keep(p.agentFolder(id))
		}
	}
	for _, a := range agent.All() { // the others have a name that is guarded anywhere
		if dir, has := a.GlobalDir(c.Home); has && c.Home != "" && !strings.HasPrefix(dir, filepath.Join(c.Home, path.Dir(a.ProjectDir))+string(filepath.Separator)) {
			keep(filepath.Dir(dir), nil)
		}
	}
	for _, signer := range p.manifest.Policy.Signers {
		if file := cmp.Or(signer.Key, signer.Root, signer.TrustedRoot); file != "" {
			keep(filepath.Join(p.root, file), nil)
		}
	}
	slices.Sort(own.Write)
	denials := []sandbox.Denial{own}
	for _, layer := range c.policy.Layers {
		denials = append(denials, sandbox.Denial{Read: layer.DenyRead, Write: layer.DenyWrite, By: "the policy in " + layer.Name})
	}
	return denials
}

// rules returns the confinement's, with the programs that the skill needs readable.
func (p *Project) rules(c *confinement) (*sandbox.Rules, error) {
	if s, err := readInstalled(c.Skills[0]); err == nil {
		c.Tools = s.Compatibility.RequiredTools
	}
	rules, err := sandbox.New(c.Setting)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err)
	}
	for _, why := range rules.Ignored {
		p.warn(fault.Warn("permission-ignored", "%s", why))
	}
	return rules, nil
}

// Sandboxed is a skill's rules, or the answers to some questions. It is returned with the errors too.
type Sandboxed struct {
	Name    string            `json:"name"`
	Allowed bool              `json:"allowed"`
	Checks  []sandbox.Verdict `json:"checks"`
	Rules   []sandbox.Rule    `json:"rules"`
}

// CheckSandbox says whether a skill's scripts may do each of the things asked, or with none what they may do.
func (p *Project) CheckSandbox(ctx context.Context, name string, asked, once sandbox.Permissions) (*Sandboxed, error) {
	c, err := p.confine(ctx, name, once)
	if err != nil {
		return nil, err
	}
	rules, err := p.rules(c)
	if err != nil {
		return nil, err
	}
	result := &Sandboxed{Name: c.key}
	var errs []error
	ask := func(subjects []string, judge func(string) sandbox.Verdict) {
		for _, subject := range subjects {
			verdict := judge(subject)
			if result.Checks = append(result.Checks, verdict); !verdict.Allowed {
				errs = append(errs, Denied(c.key, verdict))
			}
		}
	}
	ask(asked.Read, func(path string) sandbox.Verdict { return rules.Read(c.expand(path)) })
	ask(asked.Write, func(path string) sandbox.Verdict { return rules.Write(c.expand(path)) })
	ask(asked.Network, rules.Network)
	ask(asked.Shell, rules.Shell)
	if result.Allowed = errs == nil; result.Checks == nil {
		result.Rules = rules.List()
	}
	return result, errors.Join(errs...)
}

// Denied returns a verdict against a skill as a failure, with the permission that is missing.
func Denied(key string, v sandbox.Verdict) *fault.Error {
	verbs := map[sandbox.Access][3]string{
		sandbox.Read: {"read", "filesystem_read", "--allow-read"}, sandbox.Write: {"write", "filesystem_write", "--allow-write"},
		sandbox.Network: {"reach", "network", "--allow-net"}, sandbox.Shell: {"run", "shell"},
	}[v.Access]
	failure := fault.New(fault.PermissionDenied, "%s may not %s %s: %s", key, verbs[0], v.Subject, v.Rule)
	if !v.Grantable {
		return failure
	}
	failure.Hint = "to allow it, add to " + verbs[1] + " in the skill's grant in " + lock.ManifestFile
	switch v.Access {
	case sandbox.Read, sandbox.Write:
		failure.Hint += ", or give " + verbs[2] + " " + text.Arg(sandbox.Literal(v.Subject))
	case sandbox.Network:
		failure.Hint += ", or give " + verbs[2] + " " + text.Arg(v.Subject)
	}
	return failure
}
