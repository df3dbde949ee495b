package lock

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/internal/skill"
)

// Ref names a skill: provider:skill@requirement.
type Ref struct {
	// Provider is empty in a bare name.
	Provider string
	// Skill is a name or, if IsPath, a path in the provider's repository.
	Skill string
	// Range is a range of versions, or empty.
	Range string
}

// ValidProvider reports whether name can name a provider.
func ValidProvider(name string) bool { return len(name) <= 100 && isWord(name, "-_") }

// ValidKey reports whether name can be a skill's key, which is also its folder's name.
func ValidKey(name string) bool { return len(name) <= 255 && isWord(name, "-_.") }

// isWord reports whether name is letters and digits, with any of the joiners between them.
func isWord(name, joiners string) bool {
	return name != "" && name == strings.Trim(name, joiners) && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(joiners, r)
	})
}

// ParseRef reads a ref. The provider may be left out, and "@*" is the same as no range.
func ParseRef(text string) (Ref, error) {
	var ref Ref
	var named bool
	if ref.Provider, ref.Skill, named = strings.Cut(text, ":"); !named {
		ref.Provider, ref.Skill = "", ref.Provider
	} else if !ValidProvider(ref.Provider) {
		return Ref{}, fmt.Errorf("%q is not a provider's name", ref.Provider)
	}
	// A folder may have an @ in its name, as in packages/@team/lint.
	if at := strings.LastIndex(ref.Skill, "@"); at >= 0 && !strings.Contains(ref.Skill[at:], "/") {
		ref.Skill, ref.Range = ref.Skill[:at], strings.TrimSpace(ref.Skill[at+1:])
		if ref.Range == "*" || ref.Range == "latest" {
			ref.Range = ""
		} else if _, err := semver.NewConstraint(ref.Range); err != nil || ref.Range == "" {
			return Ref{}, fmt.Errorf("%q is not a range of versions, such as ^1.2, ~1.2.3 or >=1,<3", ref.Range)
		}
	}
	if ref.Skill == "" || !ref.IsPath() && strings.Contains(ref.Skill, "@") || strings.ContainsFunc(ref.Skill, unicode.IsControl) {
		return Ref{}, fmt.Errorf("%q does not name a skill", text)
	}
	if ref.IsPath() {
		if !validPath(ref.Path()) {
			return Ref{}, fmt.Errorf("%q is not a path inside a repository", ref.Skill)
		}
		ref.Skill = PathRef(ref.Provider, ref.Path()).Skill
	}
	return ref, nil
}

// PathRef returns the ref of the skill at a path in a provider's repository.
func PathRef(provider, dir string) Ref {
	if dir != "." && !strings.Contains(dir, "/") {
		dir = "./" + dir
	}
	if strings.Contains(path.Base(dir), "@") {
		dir += "/" // so that it is not read as a range
	}
	return Ref{Provider: provider, Skill: dir}
}

// IsPath reports whether the ref gives a path rather than a name.
func (r Ref) IsPath() bool {
	return r.Skill == "." || strings.ContainsAny(r.Skill, `/\`) || r.Skill == ".."
}

// Path returns the path that the ref gives.
func (r Ref) Path() string { return path.Clean(r.Skill) }

// Legal returns the ref with its name spelled the one way that files store it.
func (r Ref) Legal() Ref {
	if !r.IsPath() {
		r.Skill = cmp.Or(skill.LegalName(r.Skill), r.Skill)
	}
	return r
}

// ParseDependency returns a declared dependency as a ref with no provider.
func ParseDependency(name string, declared skill.Dependency) (Ref, error) {
	ref, err := ParseRef(name + "@" + cmp.Or(strings.TrimSpace(declared.Version), string(Any)))
	if err == nil && (ref.Provider != "" || skill.NameOfFolder(ref.Path()) == "") {
		return ref, fmt.Errorf("%q is not the name or path of a skill; another repository is given by git", name)
	}
	return ref.Legal(), err
}

// Bare returns the ref without its range.
func (r Ref) Bare() Ref { return Ref{Provider: r.Provider, Skill: r.Skill} }

func (r Ref) String() string {
	text := r.Skill
	if r.Provider != "" {
		text = r.Provider + ":" + text
	}
	if r.Range != "" {
		text += "@" + r.Range
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Ref) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRef(string(text))
	return err
}

// validPath reports whether a clean, slashed path stays below where it starts.
func validPath(name string) bool {
	return fs.ValidPath(name) && !strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}
