package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const separator = string(filepath.Separator)

// area is a rule about paths: a folder or file with no symlink in its path, and a glob from there unless it is Whole.
type area struct {
	Rule
	Base, Glob string
	Whole      bool
	// Trusted is set for programs and libraries, in which a name such as secrets is only a name.
	Trusted bool
	// Program is set for one file that is to be started, and that nothing denies.
	Program bool
	// Verified is set for a skill's own files, which can be read wherever they are.
	Verified bool
}

// below returns a path from a folder, with forward slashes, if it is that folder or lies in it.
func below(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	if !ok || dir == "" || rest != "" && !strings.HasPrefix(rest, separator) {
		return "", false
	}
	return filepath.ToSlash(strings.TrimPrefix(rest, separator)), true
}

func within(dir, path string) bool {
	_, ok := below(dir, path)
	return ok
}

// cased returns a path as the area compares it: a denial ignores case.
func (a *area) cased(path string) string {
	if a.Allows {
		return path
	}
	return strings.ToLower(path)
}

// holds reports whether the area has a path. A denial takes in all that is below a match.
func (a *area) holds(path string) bool {
	rest, ok := below(a.cased(a.Base), a.cased(path))
	switch {
	case !ok || a.Whole || rest == "":
		return ok && a.Whole
	case a.Allows:
		return doublestar.MatchUnvalidated(a.Glob, rest)
	}
	return doublestar.MatchUnvalidated(a.cased(a.Glob)+"/**", rest)
}

// holdsAll reports whether the area has all that could ever be in a folder.
func (a *area) holdsAll(dir string) bool {
	return a.holds(dir) && (a.Whole || strings.HasSuffix(a.Glob, "/**"))
}

// reaches reports whether the area's glob could match something below a folder that is its base, or lies in it.
func (a *area) reaches(dir string) bool {
	base, glob, dir := a.cased(a.Base), a.cased(a.Glob), a.cased(dir)
	rest, ok := below(base, dir)
	if !ok || a.Whole {
		return false
	}
	parts := strings.Split(glob, "/")
	for i, name := range strings.FieldsFunc(rest, func(r rune) bool { return r == '/' }) {
		if parts[i] == "**" || strings.Contains(parts[i], "{") { // an alternative may hold a slash
			return true
		} else if i == len(parts)-1 || !doublestar.MatchUnvalidated(parts[i], name) {
			return false
		}
	}
	return true
}

// touches reports whether the area has a folder, or could have anything in it.
func (a *area) touches(dir string) bool {
	return a.holds(dir) || a.reaches(dir) || within(a.cased(dir), a.cased(a.Base))
}

// areaOf reads a pattern. A path with no wildcard stands for all that is in it, too.
func (p *pathRules) areaOf(rule Rule) (area, error) {
	pattern, from := filepath.ToSlash(strings.TrimSpace(rule.Pattern)), p.Project
	if rest, ok := strings.CutPrefix(pattern+"/", "~/"); ok {
		pattern, from = "./"+rest, p.Home
	} else if filepath.IsAbs(pattern) {
		from = ""
	}
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return area{}, errors.New("is not a pattern of paths")
	}
	a := area{Rule: rule}
	if a.Base, a.Glob = doublestar.SplitPattern(strings.TrimRight(pattern, "/") + "/**"); strings.Contains("/"+a.Glob, "/../") {
		return area{}, errors.New("has .. after a wildcard")
	}
	a.Whole, a.Glob = a.Glob == "**" || a.Glob == "**/**" || a.Glob == "**/*/**", strings.TrimSuffix(a.Glob, "/**")
	// Inside the project a pull request can plant a symlink, which must not carry a permission elsewhere.
	if a.Base = filepath.Join(from, a.Base); !within(p.Project, a.Base) {
		a.Base, _ = resolve(a.Base)
	}
	return a, nil
}

func (r *Rules) allow(rule Rule, declared bool) error {
	a, err := r.paths.areaOf(rule)
	if err != nil {
		return err
	} else if declared && !within(r.paths.Project, a.Base) {
		return errors.New("is outside the project, where only the project can grant anything")
	}
	if pattern := rule.Pattern; filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "~") { // so that it can be reached as it was written
		_, links := resolve(strings.Replace(pattern, "~", r.paths.Home, strings.Count(pattern[:1], "~")))
		r.links = append(r.links, links...)
	}
	if why := r.paths.denial(rule.Access, a.Base, !a.Whole); why != "" {
		r.Ignored = append(r.Ignored, fmt.Sprintf("%s, opens nothing (%s)", rule, why))
	}
	r.paths.Areas = append(r.paths.Areas, a)
	return nil
}

// deny denies both a place and, if that is a symlink, where it leads.
func (r *Rules) deny(rule Rule) error {
	a, err := r.paths.areaOf(rule)
	if err != nil {
		return fmt.Errorf("%s, by %s, %w", rule.Pattern, rule.By, err)
	}
	r.paths.Areas = append(r.paths.Areas, a)
	if target, links := resolve(a.Base); links != nil {
		a.Base = target
		r.paths.Areas = append(r.paths.Areas, a)
	}
	return nil
}

// Literal returns the pattern for exactly one path.
func Literal(path string) string {
	return strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`, `\`, `\\`).Replace(filepath.ToSlash(path))
}

// link is a symlink, in a folder with none in its path.
type link struct{ Path, Target string }

const mostLinks = 40

// resolve returns where an absolute path leads, as a kernel would take it, and the symlinks on
// the way. Its end need not exist. It returns nothing for a loop.
func resolve(path string) (end string, links []link) {
	split := func(path string) []string {
		return strings.Split(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), "/")
	}
	if path == "" {
		return "", nil
	}
	end = filepath.VolumeName(path) + separator
	for parts := split(path); len(parts) > 0; {
		next := filepath.Join(end, parts[0])
		parts = parts[1:]
		target, err := os.Readlink(next)
		switch {
		case err != nil:
			end = next
			continue
		case len(links) == mostLinks:
			return "", nil
		case filepath.IsAbs(target):
			end = filepath.VolumeName(target) + separator
		}
		links, parts = append(links, link{next, target}), append(split(target), parts...)
	}
	return end, links
}
