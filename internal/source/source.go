// Package source parses the ways people name a repository or a folder, and says when two
// names mean the same repository.
package source

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/skillmoor/skillmoor/internal/fault"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Scheme is the way a source is reached.
type Scheme string

// The schemes. A Path is a folder written without file://.
const (
	HTTPS Scheme = "https"
	HTTP  Scheme = "http"
	SSH   Scheme = "ssh"
	File  Scheme = "file"
	Path  Scheme = "path"
)

// Source is a repository or a folder, and perhaps a place within it.
type Source struct {
	Scheme Scheme
	// URL names the repository as files store it. It never holds a secret.
	URL string
	// Dir is the absolute folder of a File or Path source.
	Dir string
	// Login is the user name and password that an HTTP(S) URL was typed with.
	Login *url.Userinfo
	// HadSecret reports whether the URL was typed with a login, which URL leaves out.
	HadSecret bool
	// Within is a folder inside the repository.
	Within string
	// Browsed is what follows the repository in a URL from a browser: a branch, tag or
	// commit, and then a folder. Only the repository's refs can tell where one ends.
	Browsed string

	user, host, port, path string
}

var (
	scpLike   = text.Pattern(`^(?:([^/:@]+)@)?(\[[0-9a-fA-F:]+\]|[^/:@]+):(.+)$`)
	shorthand = text.Pattern(`^([A-Za-z0-9][\w-]*)/([\w.-]+)(?:/(.*))?$`)
	hostFirst = text.Pattern(`^[\w-]+(\.[\w-]+)+/`)
)

// IsPath reports whether text can only be meant as a folder.
func IsPath(text string) bool {
	slashed := strings.ReplaceAll(text, `\`, "/") + "/"
	return filepath.IsAbs(text) || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

// IsURL reports whether text can only be meant as the address of a repository.
func IsURL(text string) bool {
	before, _, hasColon := strings.Cut(text, ":")
	return strings.Contains(text, "://") || hostFirst().MatchString(text) ||
		hasColon && strings.ContainsAny(before, "@.") && !strings.Contains(before, "/")
}

var loginFirst = text.Pattern(`^[^/@]+:[^/]*@[\w-]+(\.[\w-]+)+[:/]`)

// HasLogin reports whether text starts like user:password@host/, a URL without its scheme.
func HasLogin(text string) bool { return loginFirst().MatchString(text) }

// Parse reads a source. A relative folder is taken from base.
func Parse(text, base string) (Source, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.ContainsFunc(text, unicode.IsControl) || strings.HasPrefix(text, "-"):
		return Source{}, invalid(text)
	case IsPath(text):
		dir := filepath.Clean(text)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(base, dir)
		}
		return Source{Scheme: Path, URL: text, Dir: dir, path: filepath.ToSlash(dir)}, nil
	case strings.Contains(text, "://"):
		return parseURL(text)
	case hostFirst().MatchString(text):
		return parseURL("https://" + text)
	}
	if m := shorthand().FindStringSubmatch(text); m != nil {
		s, err := parseURL("https://github.com/" + m[1] + "/" + m[2])
		s.Within = folderOf(m[3])
		return s, err
	}
	if m := scpLike().FindStringSubmatch(text); m != nil && !strings.Contains(m[3], "@") {
		if s := (Source{Scheme: SSH, URL: text, user: m[1], host: strings.Trim(m[2], "[]"), path: m[3]}); s.isInert() {
			return s, nil
		}
	}
	return Source{}, invalid(text)
}

var inertName = text.Pattern(`^[\w:][\w.:+@-]*$`)

// isInert reports whether ssh will take each part of an address for what it is. A hyphen
// would start an option, and a user's ProxyCommand puts the names in a shell's hands.
func (s Source) isInert() bool {
	return inertName().MatchString(s.host) && (s.user == "" || inertName().MatchString(s.user)) &&
		!strings.HasPrefix(strings.TrimLeft(s.path, "/"), "-") && !strings.ContainsFunc(s.path, unicode.IsControl)
}

// SSH returns what ssh is given for an SSH source: [user@]host, the port if it has one, and the repository's path.
func (s Source) SSH() (destination, port, path string) {
	if path = s.path; strings.HasPrefix(path, "/~") && strings.Contains(s.URL, "://") {
		path = path[1:]
	}
	return strings.TrimPrefix(s.user+"@"+s.host, "@"), s.port, path
}

// FromDir returns the file:// source for the repository in an absolute folder.
func FromDir(dir string) Source {
	slashed := filepath.ToSlash(dir)
	address := url.URL{Scheme: "file", Path: path.Join("/", slashed)}
	return Source{Scheme: File, URL: address.String(), Dir: dir, path: slashed}
}

func parseURL(text string) (Source, error) {
	u, err := url.Parse(strings.TrimPrefix(text, "git+"))
	if err != nil {
		return Source{}, invalid(text)
	}
	s := Source{Scheme: Scheme(u.Scheme), host: u.Hostname(), port: u.Port()}
	switch s.Scheme {
	case File:
		dir := filepath.FromSlash(u.Path)
		if drive := strings.TrimPrefix(dir, `\`); filepath.IsAbs(drive) {
			dir = drive
		}
		if !filepath.IsAbs(dir) || u.Host != "" && u.Host != "localhost" {
			return Source{}, invalid(text)
		}
		return FromDir(filepath.Clean(dir)), nil
	case HTTP, HTTPS:
		s.Login, s.HadSecret, u.User = u.User, u.User != nil, nil
		u.Path, s.Browsed, s.Within = splitBrowserURL(u)
	case SSH:
		if u.User != nil {
			_, s.HadSecret = u.User.Password()
			s.user, u.User = u.User.Username(), url.User(u.User.Username())
		}
	default:
		return Source{}, fault.New(fault.Usage, "%s:// is not a scheme that skillmoor speaks", u.Scheme).
			WithHint("use an https://, ssh:// or file:// URL")
	}
	// An @ this late is the end of a password that held an unescaped slash.
	if s.host == "" || strings.HasPrefix(s.host, "-") || strings.Contains(u.Path, "@") {
		return Source{}, invalid(text)
	}
	if s.path = strings.TrimRight(u.Path, "/"); s.Scheme == SSH && !s.isInert() {
		return Source{}, invalid(text)
	}
	s.URL = (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: s.path}).String()
	return s, nil
}

func invalid(text string) error {
	return fault.New(fault.Usage, "%q is not a source", Redact(text)).
		WithHint("a source is owner/repo, a git URL, or a folder such as ./skills")
}

var secrets = text.Pattern(`(://|^)[^/\s]*:.*@|(://)[^/]*@|\?.*`)

// Redact hides whatever could be a secret in text that was meant as a URL.
func Redact(text string) string { return secrets().ReplaceAllString(text, "$1$2***") }

// IsLocal reports whether the source is on this machine.
func (s Source) IsLocal() bool { return s.Dir != "" }

// Same reports whether two sources are one repository. Changing between SSH and HTTPS
// does not make it another; changing the port of one protocol does.
func (s Source) Same(other Source) bool {
	if (s.Scheme == SSH) != (other.Scheme == SSH) {
		s.port, other.port = "", ""
	}
	return s.Identity() == other.Identity()
}

// Identity is the host and path of the repository, spelled one way.
func (s Source) Identity() string {
	if s.IsLocal() {
		return strings.TrimSuffix(s.path, "/.git")
	}
	host := strings.TrimPrefix(strings.ToLower(s.host), "www.")
	repo := strings.TrimSuffix(strings.Trim(s.path, "/"), ".git")
	switch host {
	case "github.com", "gitlab.com", "bitbucket.org":
		repo = strings.ToLower(repo)
	case "dev.azure.com", "ssh.dev.azure.com":
		host, repo = "dev.azure.com", strings.Replace(strings.TrimPrefix(repo, "v3/"), "/_git/", "/", 1)
	}
	if usual := map[Scheme]string{HTTPS: "443", HTTP: "80", SSH: "22"}; s.port != "" && s.port != usual[s.Scheme] {
		host += ":" + s.port
	}
	return host + "/" + repo
}

// Names returns the repository's owner, where the address has one, and its own name.
func (s Source) Names() (owner, repo string) {
	parts := strings.Split(strings.TrimSuffix(s.Identity(), ".git"), "/")
	if len(parts) > 2 && !s.IsLocal() {
		owner = parts[1]
	}
	return owner, parts[len(parts)-1]
}

var embeddedLogin = text.Pattern(`(https?://)[^/\s]*@|(://)[^/\s:]*:[^/\s]*@`)

// RedactURLs hides the logins of any URLs within a message.
func RedactURLs(message string) string {
	if !strings.Contains(message, "://") {
		return message
	}
	return embeddedLogin().ReplaceAllString(message, "$1$2***@")
}
