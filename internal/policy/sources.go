package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

var (
	schemeAndUser = text.Pattern(`^(?:[a-z+]+://)?(?:[^/@]*@)?(?:www\.)?`)
	scpColon      = text.Pattern(`^([^/:]+):(\D)`)
)

// placeOf spells a pattern as Source.Identity spells a URL.
func placeOf(pattern string) string {
	place := schemeAndUser().ReplaceAllString(strings.ToLower(strings.TrimSpace(pattern)), "")
	place = strings.Replace(scpColon().ReplaceAllString(place, "$1/$2"), "/_git/", "/", 1)
	return strings.TrimSuffix(strings.TrimRight(place, "/"), ".git")
}

// validPattern refuses one with no host, which would match nothing and say nothing.
func validPattern(pattern string) bool {
	host, _, _ := strings.Cut(placeOf(pattern), "/")
	return placeOf(pattern) != "" && doublestar.ValidatePattern(placeOf(pattern)) && (host == "" || host == "localhost" || strings.ContainsAny(host, ".*") || strings.Contains(pattern, ":"))
}

// matchesPlace goes by host and path alone, as a server would read them. A pattern takes in all that is below a match.
func matchesPlace(pattern string, src source.Source) bool {
	return doublestar.MatchUnvalidated(placeOf(pattern)+"/**", strings.TrimSuffix(path.Clean(strings.ToLower(src.Identity())), ".git"))
}

func (l *Layer) checkSources() error {
	for _, pattern := range l.AllowSources {
		if !validPattern(pattern) {
			return l.ErrorAt([]string{"allow_sources"}, "%q is not a pattern of URLs", pattern).WithHint("write one such as github.com/acme/*")
		}
	}
	return nil
}

func (l *Layer) deniedSource(src source.Source) string {
	climbs := slices.Contains(strings.FieldsFunc(src.Identity(), func(r rune) bool { return r == '/' || r == '\\' }), "..") && !src.IsLocal()
	if l.AllowSources == nil || !climbs && slices.ContainsFunc(l.AllowSources, func(pattern string) bool {
		encrypted := strings.HasPrefix(pattern, "https://") || strings.HasPrefix(pattern, "ssh://")
		return matchesPlace(pattern, src) && (src.Scheme != source.HTTP || !encrypted)
	}) {
		return ""
	}
	return src.URL + " is not an allowed source"
}
