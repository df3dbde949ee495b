package source

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// pages match the path of a page that shows a folder or file: the repository, then the
// revision and the place in it.
var pages = []func() *regexp.Regexp{
	text.Pattern(`^(/.+?)/-/(?:tree|blob|raw|commit)/(.+)$`),                    // GitLab
	text.Pattern(`^(/.+?/[^/]+)/(?:src|raw)/(?:branch|tag|commit)/(.+)$`),       // Gitea, Forgejo
	text.Pattern(`^(/[^/]+/[^/]+)/(?:tree|blob|raw|commit|releases/tag)/(.+)$`), // GitHub
	text.Pattern(`^(/[^/]+/[^/]+)/src/([^/]+/.*)$`),                             // Bitbucket
}

// splitBrowserURL separates the repository's path from what a forge's page adds to it.
func splitBrowserURL(u *url.URL) (repo, browsed, within string) {
	if strings.Contains(u.Path, "/_git/") { // Azure DevOps: ?path=/dir&version=GBmain
		query := u.Query()
		if version := query.Get("version"); len(version) > len("GB") {
			return u.Path, path.Join(version[len("GB"):], folderOf(query.Get("path"))), ""
		}
		return u.Path, "", folderOf(query.Get("path"))
	}
	if strings.HasSuffix(u.Path, ".git") {
		return u.Path, "", ""
	}
	for _, page := range pages {
		if m := page().FindStringSubmatch(u.Path); m != nil {
			return m[1], folderOf(m[2]), ""
		}
	}
	// These hosts have no nested groups, so whatever follows owner/repo is inside it.
	if parts := strings.SplitN(u.Path, "/", 4); len(parts) == 4 {
		switch repo := strings.Join(parts[:3], "/"); u.Host {
		case "github.com":
			return repo, "", folderOf(parts[3])
		case "bitbucket.org":
			return repo, strings.TrimPrefix(strings.TrimPrefix(parts[3], "src"), "/"), ""
		}
	}
	return u.Path, "", ""
}

// folderOf cleans a path within a repository. A link to a SKILL.md means its folder.
func folderOf(within string) string {
	within = path.Clean("/" + within)
	if strings.EqualFold(path.Base(within), "SKILL.md") {
		within = path.Dir(within)
	}
	return within[1:]
}
