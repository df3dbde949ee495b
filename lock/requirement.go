package lock

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Requirement is what a project asks of a skill: a range of versions, Any, "branch:NAME"
// or "rev:ID".
type Requirement string

// Any asks for the newest version of a skill with tags of its own, and otherwise follows
// the provider's branch.
const Any Requirement = "*"

const (
	branchPrefix = "branch:"
	revPrefix    = "rev:"
)

// Require returns the requirement for whichever of a range, a branch and a rev is given.
func Require(versions, branch, rev string) Requirement {
	switch {
	case rev != "":
		return Requirement(revPrefix + rev)
	case branch != "":
		return Requirement(branchPrefix + branch)
	case versions != "":
		return Requirement(versions)
	}
	return Any
}

// Branch returns the branch that r holds a skill to.
func (r Requirement) Branch() (string, bool) { return strings.CutPrefix(string(r), branchPrefix) }

// Rev returns the commit or tag that r holds a skill to.
func (r Requirement) Rev() (string, bool) { return strings.CutPrefix(string(r), revPrefix) }

// IsRange reports whether r asks for versions.
func (r Requirement) IsRange() bool { return r != Any && r != "" && !r.Holds() }

// Holds reports whether r holds a skill to a branch or a rev.
func (r Requirement) Holds() bool { return strings.Contains(string(r), ":") }

// Range returns the range that r asks for, which is Any unless IsRange.
func (r Requirement) Range() string {
	if r.IsRange() {
		return string(r)
	}
	return string(Any)
}

// Allows reports whether r is a range that holds the version.
func (r Requirement) Allows(version string) bool {
	v, err := semver.NewVersion(version)
	if err != nil {
		return false
	}
	constraint, err := semver.NewConstraint(string(r))
	return err == nil && constraint.Check(v)
}

func (r Requirement) validate() error {
	branch, onBranch := r.Branch()
	rev, onRev := r.Rev()
	if r == Any || onBranch && branch != "" || onRev && rev != "" {
		return nil
	}
	if _, err := semver.NewConstraint(string(r)); err != nil {
		return fmt.Errorf("%q is not a range of versions, branch:NAME or rev:ID", r)
	}
	return nil
}
