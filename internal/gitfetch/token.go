package gitfetch

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// The variables that hold a token, and the one host that it is for.
const (
	TokenVariable     = "SKILLMOOR_TOKEN"
	TokenHostVariable = "SKILLMOOR_TOKEN_HOST"
)

// CheckToken returns an error if there is a token that no host will get.
func CheckToken() error {
	if os.Getenv(TokenVariable) != "" && tokenHost() == nil {
		return fault.New(fault.Usage, "%s is not used until %s names its host", TokenVariable, TokenHostVariable).WithHint("set %s=git.example.com", TokenHostVariable)
	}
	return nil
}

func tokenHost() *url.URL {
	host := strings.TrimSpace(os.Getenv(TokenHostVariable))
	if !strings.Contains(host, "://") {
		host = "//" + host
	}
	if u, err := url.Parse(host); err == nil && u.Host != "" {
		return u
	}
	return nil
}

// boundToken never goes over plain HTTP, unless its host was given that way or is this machine.
func boundToken(u *url.URL) *login {
	host := tokenHost()
	if host == nil {
		return nil
	}
	if host.Scheme == "" {
		if host.Scheme = "https"; u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback() {
			host.Scheme = u.Scheme
		}
	}
	if originOf(host) != originOf(u) {
		return nil
	}
	return tokenIn(TokenVariable, "x-access-token")
}

// forgeToken is a token that a forge's own tools and jobs use, for that forge alone.
func forgeToken(u *url.URL) *login {
	if own, err := url.Parse(os.Getenv("CI_SERVER_URL")); err == nil && originOf(own) == originOf(u) {
		return tokenIn("CI_JOB_TOKEN", "gitlab-ci-token")
	}
	if originOf(u) == "https://github.com" && os.Getenv("GH_HOST") == "" && cmp.Or(os.Getenv("GITHUB_SERVER_URL"), originOf(u)) == originOf(u) {
		return cmp.Or(tokenIn("GH_TOKEN", "x-access-token"), tokenIn("GITHUB_TOKEN", "x-access-token"))
	}
	return nil
}

func tokenIn(variable, usualName string) *login {
	token := strings.TrimSpace(os.Getenv(variable))
	if token == "" {
		return nil
	}
	if name, password, named := strings.Cut(token, ":"); named {
		return &login{name: name, password: password, from: variable}
	}
	return &login{name: usualName, password: token, from: variable}
}
