// Package sandbox says what a skill's scripts may do, and on Linux has the kernel enforce it.
//
// [Rules] answer on every platform. A [Cell] confines a command to them: it opens and changes the
// user's files only through a broker that asks the same Rules, and has no network but a proxy that
// does too. What is not allowed is denied.
package sandbox

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skillmoor/skillmoor/internal/skill"
)

// Permissions are what scripts may read, write, reach and run.
type Permissions = skill.Permissions

// Grant is permissions, and who gave them.
type Grant struct {
	Permissions
	By string
	// Declared is set for a skill's own word, which does not reach outside the project or to the guarded commands.
	Declared bool
}

// Denial is patterns of paths that no permission opens. What cannot be read cannot be written either.
type Denial struct {
	Read, Write []string
	By          string
}

// Setting is all that Rules follow from.
type Setting struct {
	// Project is the folder that relative paths start from, and Home the user's.
	Project, Home string
	// Skills are the skill's own folder, and then those of its dependencies.
	Skills  []string
	Grants  []Grant
	Denials []Denial
	// Command is what is about to be run, and Tools are programs on the PATH that it needs. Their installations may be read.
	Command, Tools []string
}

// Access is a kind of permission.
type Access string

// The kinds, as the lock's items start.
const (
	Read    Access = "read"
	Write   Access = "write"
	Network Access = "network"
	Shell   Access = "shell"
)

// Rule is one thing that is allowed or denied.
type Rule struct {
	Access  Access `json:"access"`
	Pattern string `json:"pattern"`
	Allows  bool   `json:"allows"`
	By      string `json:"by"`
}

func (r Rule) String() string { return fmt.Sprintf("%s:%s, by %s", r.Access, r.Pattern, r.By) }

// Verdict is the answer to one question.
type Verdict struct {
	Access Access `json:"access"`
	// Subject is what was judged: for a path, where it really leads.
	Subject string `json:"subject"`
	Allowed bool   `json:"allowed"`
	// Rule is what decided.
	Rule string `json:"rule"`
	// Grantable is set for a denial that a permission would end.
	Grantable bool `json:"grantable"`
}

func unlisted(access Access, subject string) Verdict {
	return Verdict{access, subject, false, "no " + string(access) + " permission covers it", true}
}

// Rules are a Setting, ready to be asked. They are safe for concurrent use.
type Rules struct {
	paths    pathRules
	hosts    []hostRule
	commands []commandRule
	skill    string
	links    []link
	// Ignored says why some permissions count for nothing.
	Ignored []string
}

// New reads a Setting. It looks at the disk, for where its folders and programs really are.
func New(s Setting) (*Rules, error) {
	r := &Rules{}
	project, _ := resolve(s.Project)
	home, _ := resolve(s.Home)
	r.paths = pathRules{Project: project, Home: home}
	for _, dir := range s.Skills {
		dir, _ = resolve(dir)
		r.skill = cmp.Or(r.skill, dir)
		r.paths.Areas = append(r.paths.Areas, area{Rule: Rule{Read, dir, true, "being the skill's own"}, Base: dir, Whole: true, Trusted: true, Verified: true})
		r.paths.Areas = append(r.paths.Areas, area{Rule: Rule{Write, dir, false, "being the skill's own"}, Base: dir, Whole: true})
	}
	r.addGuards()
	for _, d := range s.Denials {
		for access, patterns := range map[Access][]string{Read: d.Read, Write: d.Write} {
			for _, pattern := range patterns {
				if err := r.deny(Rule{access, pattern, false, d.By}); err != nil {
					return nil, err
				}
			}
		}
	}
	for _, g := range s.Grants {
		for _, err := range r.grant(g) {
			if !g.Declared { // a skill's mistake must not keep the project from granting what it needs
				return nil, err
			}
			r.Ignored = append(r.Ignored, err.Error())
		}
	}
	r.addSystem(s.Command, s.Tools)
	return r, nil
}

func (r *Rules) grant(g Grant) (errs []error) {
	each := func(access Access, patterns []string, add func(Rule, bool) error) {
		for _, pattern := range patterns {
			if err := add(Rule{access, pattern, true, g.By}, g.Declared); err != nil {
				errs = append(errs, fmt.Errorf("%s:%s, by %s, %w", access, pattern, g.By, err))
			}
		}
	}
	each(Read, g.Read, r.allow)
	each(Write, g.Write, r.allow)
	each(Network, g.Network, r.addHost)
	each(Shell, g.Shell, r.addCommand)
	return errs
}

// List returns the rules, those that allow first. Many of one origin come as one.
func (r *Rules) List() []Rule {
	var all []Rule
	for _, a := range r.paths.Areas {
		all = append(all, a.Rule)
	}
	for _, h := range r.hosts {
		all = append(all, h.Rule)
	}
	for _, c := range r.commands {
		all = append(all, c.Rule)
	}
	all = slices.Concat(all, guardedByName(), []Rule{{Shell, "git, curl, wget, ssh, rm -rf and the like", false, "default, unless the project grants them"}})
	rank := func(r Rule) int {
		kinds := []Access{Read, Write, Network, Shell}
		if !r.Allows {
			return len(kinds) + slices.Index(kinds, r.Access)
		}
		return slices.Index(kinds, r.Access)
	}
	slices.SortStableFunc(all, func(a, b Rule) int { return rank(a) - rank(b) })
	return slices.Compact(all)
}
