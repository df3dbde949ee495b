package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// pathRules are the rules about files. They travel to the broker.
type pathRules struct {
	Project, Home string
	Areas         []area
}

// Read says whether a file may be read. A relative path starts from the project.
func (r *Rules) Read(path string) Verdict { return r.checkPath(Read, path) }

// Write says whether a file may be made, changed or removed.
func (r *Rules) Write(path string) Verdict { return r.checkPath(Write, path) }

func (r *Rules) checkPath(access Access, path string) Verdict {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok {
		path = r.paths.Home + separator + rest
	} else if !filepath.IsAbs(path) {
		path = r.paths.Project + separator + path // joining would take out a .. before its symlink is followed
	}
	if slices.Contains(devices, path) || slices.Contains(streams, path) {
		return Verdict{access, path, true, "a harmless device", false}
	}
	if clean := filepath.Clean(path); clean == path && (within(sharedMemory, path) || within("/dev/fd", path) || access == Read && within("/proc", path) && !leavesProc().MatchString(path)) {
		return Verdict{access, path, true, "the sandbox has one of its own", false}
	}
	target, _ := resolve(path)
	if target == "" {
		return Verdict{access, path, false, "it is a loop of symlinks", false}
	}
	info, err := os.Stat(target)
	verdict := r.paths.judge(access, target, err == nil && info.IsDir())
	if inProject, ok := below(r.paths.Project, target); ok {
		verdict.Subject = cmp.Or(inProject, ".")
	}
	return verdict
}

var leavesProc = text.Pattern(`/(?:cwd|root|exe|fd|map_files)(?:/|$)`)

const sharedMemory = "/dev/shm"

var (
	devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
	streams = []string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}
)

// judge decides on a path with no symlink in it.
func (p *pathRules) judge(access Access, path string, isDir bool) Verdict {
	if why := p.denial(access, path, isDir); why != "" {
		return Verdict{access, path, false, why, false}
	}
	if a := p.find(func(a *area) bool { return a.Allows && a.Access == access && a.holds(path) }); a != nil {
		return Verdict{access, path, true, a.String(), false}
	}
	if access == Read && isDir {
		if a := p.find(func(a *area) bool { return a.Allows && (a.holds(path) || a.Access == Read && a.reaches(path)) }); a != nil {
			return Verdict{access, path, true, "only its names, for " + a.String(), false}
		}
	}
	return unlisted(access, path)
}

func (p *pathRules) allows(access Access, path string, isDir bool) bool {
	return p.judge(access, path, isDir).Allowed
}

func (p *pathRules) find(is func(*area) bool) *area {
	for i := range p.Areas {
		if is(&p.Areas[i]) {
			return &p.Areas[i]
		}
	}
	return nil
}

// denial says why no permission opens a path, or nothing.
func (p *pathRules) denial(access Access, path string, isDir bool) string {
	if access == Read && p.find(func(a *area) bool { return a.Verified && a.holds(path) }) != nil {
		return ""
	}
	if a := p.find(func(a *area) bool { return !a.Allows && (a.Access == Read || a.Access == access) && a.holds(path) }); a != nil {
		return "always denied: " + a.String()
	}
	if access == Read && p.trusts(path) {
		return ""
	}
	// The folders above the project, or the home, may have any name.
	inner := filepath.ToSlash(path)
	for _, top := range []string{p.Project, p.Home} {
		if rest, ok := below(top, path); ok {
			inner = rest
			break
		}
	}
	names := strings.Split(inner, "/")
	for i, name := range names {
		if IsSecret(name, isDir || i < len(names)-1) {
			return "always denied: " + name + " may hold secrets"
		} else if access == Write && isProtected(name) {
			return "always denied: " + name + " is git's, skillmoor's or an agent's"
		}
	}
	if holdsGitLogin(path) {
		return "always denied: it holds a git login"
	}
	return ""
}

func (p *pathRules) trusts(path string) bool {
	return p.find(func(a *area) bool { return a.Trusted && a.holds(path) }) != nil
}

// deniesIn reports whether some rule denies a part of a folder, or all of it.
func (p *pathRules) deniesIn(access Access, dir string) bool {
	return p.find(func(a *area) bool { return !a.Allows && (a.Access == Read || a.Access == access) && a.touches(dir) }) != nil
}

// ownsAll reports whether all that could be in a folder may be written, but for the guarded names.
func (p *pathRules) ownsAll(dir string) bool {
	return p.allows(Write, dir, true) && !p.deniesIn(Write, dir) &&
		p.find(func(a *area) bool { return a.Allows && a.Access == Write && a.holdsAll(dir) }) != nil
}

// leadsToWriting reports whether a folder is on the way to a file that may be written.
func (p *pathRules) leadsToWriting(dir string) bool {
	return p.denial(Write, dir, true) == "" && p.find(func(a *area) bool { return a.Allows && a.Access == Write && a.touches(dir) }) != nil
}
