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
	/etc/alternatives /etc/ld.so.cache /etc/passwd /etc/group /etc/hosts /etc/nsswitch.conf /etc/localtime /etc/os-release /etc/mime.types /etc/fonts /etc/terminfo
	/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/ca-trust /etc/crypto-policies`)

// interpreters are what scripts most often start in their turn.
var interpreters = []string{"python3", "python", "node"}

func (r *Rules) addSystem(programs []string) {
	for _, place := range system {
		r.expose("the system's programs and libraries", "default", place)
	}
	seen := map[string]bool{}
	for queue := slices.Concat(programs, interpreters); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name], queue = true, append(queue, r.addProgram(name)...)
		}
	}
}

// expose makes a place readable, unless the user's own files would come with it.
func (r *Rules) expose(pattern, by, place string) bool {
	p := &r.paths
	real, links := resolve(place)
	if _, err := os.Lstat(real); err != nil || within(real, p.Project) || within(real, p.Home) {
		return false
	}
	if r.links = append(r.links, links...); !p.trusts(real) {
		trusted := !within(p.Project, real) && p.denial(Read, real, false) == ""
		p.Areas = append(p.Areas, area{Rule: Rule{Read, pattern, true, by}, Base: real, Whole: true, Trusted: trusted})
	}
	return true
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

// addProgram makes a program readable with its installation, and returns the programs that its first line names.
func (r *Rules) addProgram(command string) []string {
	file := r.locate(command)
	real, links := resolve(file)
	if info, err := os.Stat(real); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return nil
	}
	r.links = append(r.links, links...)
	for _, hop := range append(links, link{Path: real}) {
		if prefix := r.installation(hop.Path); prefix != "" && !r.paths.trusts(hop.Path) {
			r.expose(prefix, "the program "+command, prefix)
		}
	}
	r.expose(real, "the program "+command, real)
	in, err := os.Open(real)
	if err != nil {
		return nil
	}
	defer func() { _ = in.Close() }()
	start, _ := io.ReadAll(io.LimitReader(in, 256))
	line, _, _ := strings.Cut(string(start), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.HasPrefix(word, "-") })
	if !isScript || len(words) == 0 {
		return nil
	} else if filepath.Base(words[0]) == "env" && len(words) > 1 {
		words = []string{filepath.Base(words[1])}
	} else if within(r.skill, real) { // a skill's first line must not open what a path of its choice leads to
		return nil
	}
	return words[:1]
}

// installation returns the folder that a program was installed in with its libraries: a virtual
// environment, a version manager's, or a prefix of its own. One that programs share with the user's data is none.
func (r *Rules) installation(program string) string {
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(prefix, name))
		return err == nil
	}
	switch {
	case within(r.paths.Project, prefix) && !has("pyvenv.cfg") && !has("conda-meta"):
	case slices.Contains([]string{"/", "/usr", "/usr/local", "/opt", filepath.Join(r.paths.Home, ".local")}, prefix):
	case filepath.Base(bin) == "shims" || filepath.Base(bin) == "bin" && (has("lib") || has("libexec")):
		return prefix
	}
	return ""
}
