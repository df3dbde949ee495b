package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// system is where programs and libraries are, and the few settings that they need. The rest of /etc may hold passwords.
var system = strings.Fields(`/bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share /usr/include
	/usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/share /usr/local/include /nix/store
	/etc/alternatives /etc/ld.so.cache /etc/passwd /etc/group /etc/hosts /etc/services /etc/protocols /etc/nsswitch.conf /etc/localtime /etc/os-release /etc/mime.types /etc/fonts /etc/terminfo
	/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/ca-trust /etc/crypto-policies`)

// interpreters are what scripts most often start in their turn.
var interpreters = []string{"python3", "python", "node"}

// programFolders are the parts of an installation that hold code. The rest of it is guarded as a project is.
var programFolders = strings.Fields("bin sbin lib lib64 libexec share include pkg shims versions installs plugins Cellar pyvenv.cfg")

func (r *Rules) addSystem(command, tools []string) {
	for _, place := range system {
		r.expose(Rule{Read, "the system's programs and libraries", true, "default"}, place, true)
	}
	// Only the first word can open a path of its choice. Any other must be on the PATH, or readable anyway.
	isPath := func(name string) bool { return strings.ContainsAny(name, `/\`) }
	named := slices.DeleteFunc(programsIn(command), func(name string) bool { return isPath(name) && !r.Read(name).Allowed })
	named = append(named, slices.DeleteFunc(slices.Clone(tools), isPath)...)
	seen := map[string]bool{}
	for queue := slices.Concat(command[:min(len(command), 1)], named, interpreters); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name], queue = true, append(queue, r.addProgram(name)...)
		}
	}
}

// expose makes a place readable, unless the user's own files would come with it.
func (r *Rules) expose(rule Rule, place string, trusted bool) {
	p := &r.paths
	target, links := resolve(place)
	if _, err := os.Lstat(target); err != nil || within(target, p.Project) || within(target, p.Home) {
		return
	}
	r.links = append(r.links, links...)
	if !p.trusts(target) {
		p.Areas = append(p.Areas, area{Rule: rule, Base: target, Whole: true, Trusted: trusted})
	}
}

func (r *Rules) exposeInstallation(prefix, by string) {
	p, rule := &r.paths, Rule{Read, prefix, true, by}
	// A virtual environment is often called .env.
	if within(prefix, p.Project) || within(prefix, p.Home) || p.denial(Read, prefix, true) != "" && !exists(prefix, "pyvenv.cfg") {
		return
	}
	r.expose(rule, prefix, false)
	for name := range strings.FieldsSeq(".python-version .node-version .ruby-version .tool-versions") {
		if exists(prefix, "shims") && exists(p.Project, name) { // without it, they would start another version
			p.Areas = append(p.Areas, area{Rule: Rule{Read, name, true, by}, Base: filepath.Join(p.Project, name), Whole: true})
		}
	}
	for _, name := range programFolders {
		if info, err := os.Lstat(filepath.Join(prefix, name)); err == nil && info.Mode().Type() != os.ModeSymlink {
			r.expose(rule, filepath.Join(prefix, name), true)
		}
	}
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// locate returns the file that a command names, or nothing.
func (r *Rules) locate(command string) string {
	if !strings.ContainsRune(filepath.ToSlash(command), '/') {
		file, _ := exec.LookPath(command)
		command = file
	}
	if command == "" || filepath.IsAbs(command) {
		return command
	}
	return r.paths.Project + separator + command
}

// addProgram makes a program readable with its installation, and returns the program that its first line names.
func (r *Rules) addProgram(command string) []string {
	file, links := resolve(r.locate(command))
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return nil
	}
	r.links = append(r.links, links...)
	by := "the program " + command
	for _, hop := range append(links, link{Path: file}) {
		if prefix := r.installation(hop.Path); prefix != "" && !r.paths.trusts(hop.Path) {
			r.exposeInstallation(prefix, by)
		}
	}
	if r.paths.denial(Read, file, false) != "" {
		return nil
	}
	if p := &r.paths; !p.trusts(file) || p.deniesIn(Read, filepath.Dir(file)) {
		p.Areas = append(p.Areas, area{Rule: Rule{Read, file, true, by}, Base: file, Whole: true, Trusted: true, Program: true})
	}
	switch words := interpreterOf(file); {
	case len(words) > 1 && filepath.Base(words[0]) == "env":
		return []string{filepath.Base(words[1])}
	case len(words) == 0 || r.paths.find(func(a *area) bool { return (a.Verified || a.Allows && a.Access == Write) && a.holds(file) }) != nil:
		// A first line that a skill wrote must not open what a path of its choice leads to.
		return nil
	default:
		return words[:1]
	}
}

// interpreterOf returns the words of a script's first line, less the options.
func interpreterOf(file string) []string {
	in, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer func() { _ = in.Close() }()
	start, _ := io.ReadAll(io.LimitReader(in, 256))
	line, _, _ := strings.Cut(string(start), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	if !isScript {
		return nil
	}
	return slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.HasPrefix(word, "-") })
}

// installation returns the folder that a program was installed in with its libraries: a virtual
// environment, a version manager's, or a prefix of its own. One that programs share with the user's
// data is none, and neither is a checkout.
func (r *Rules) installation(program string) string {
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	switch {
	case within(r.paths.Project, prefix) && !exists(prefix, "pyvenv.cfg") && !exists(prefix, "conda-meta"):
	case slices.Contains([]string{"/", "/usr", "/usr/local", "/opt", filepath.Join(r.paths.Home, ".local")}, prefix):
	case exists(prefix, ".git") && !exists(prefix, "shims"):
	case filepath.Base(bin) == "shims" || filepath.Base(bin) == "bin" && (exists(prefix, "lib") || exists(prefix, "libexec")):
		return prefix
	}
	return ""
}
