package gitfetch

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/skillmoor/skillmoor/internal/source"
)

// Site is the web address of the repository that a push goes to, and the way to its forge's API.
type Site struct {
	// URL is nil for a repository on this machine.
	URL *url.URL
	// Token is the one that the environment has for that host, if any.
	Token  string
	Client *http.Client
}

// PushedTo returns the repository that a push really goes to.
func PushedTo(src source.Source) (source.Source, error) {
	a, err := locate(src, Options{}, true)
	if err != nil {
		return src, err
	}
	return a.Source, nil
}

// SiteOf returns a repository's Site. Its client follows no redirect, so the token goes nowhere else.
func SiteOf(src source.Source) (Site, error) {
	a, err := locate(src, Options{}, true)
	if err != nil || a.IsLocal() {
		return Site{}, err
	}
	site := Site{Client: &http.Client{Transport: router{a.config}, Timeout: a.timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	if a.Scheme == source.SSH {
		destination, _, repo := a.SSH()
		site.URL = &url.URL{Scheme: "https", Host: destination[strings.LastIndex(destination, "@")+1:], Path: "/" + strings.Trim(repo, "/")}
		if host := tokenHost(); host != nil && strings.EqualFold(host.Hostname(), site.URL.Host) { // it knows the web's port
			site.URL.Scheme, site.URL.Host = cmp.Or(host.Scheme, "https"), host.Host
		}
	} else if site.URL, err = url.Parse(a.URL); err != nil {
		return site, err
	}
	site.URL.Path = strings.TrimSuffix(site.URL.Path, ".git")
	if token := cmp.Or(boundToken(site.URL), forgeToken(site.URL)); token != nil && token.from != "CI_JOB_TOKEN" { // which cannot open a request
		site.Token = token.password
	}
	return site, nil
}
