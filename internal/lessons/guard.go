package lessons

import (
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Guard returns why a lesson must not go to layer 1, or nil.
func (d *Draft) Guard(m *lock.Manifest) error {
	refuse := func(format string, args ...any) *fault.Error {
		return fault.New(fault.PolicyViolation, "layer 1 is public, and "+format, args...)
	}
	const generalise = "say it without them, or propose it to a provider of layer 2 or 3"
	// YAML's escapes are undone in the fields alone.
	whole := strings.Join(append([]string{d.Content, d.Title, d.Competence, d.Source, d.UpdateOf}, d.PromotedFrom...), "\n")
	switch held := Holds(whole, m.PrivateNames); {
	case m.PrivateNames == nil:
		return refuse("%s does not say which names are private", lock.ManifestFile).WithHint(`list them under [lessons], as in private_names = ["Acme"], or write private_names = []`)
	case d.Customer != "" || d.Project != "":
		return refuse("the lesson has a customer or project field").WithHint(generalise)
	case held != nil:
		return refuse("the lesson holds private names: %s", strings.Join(held, ", ")).WithHint(generalise)
	}
	for _, from := range d.PromotedFrom {
		for name, provider := range m.Providers {
			if provider.Layer != lock.Community && (strings.HasPrefix(from, name+":") || strings.HasPrefix(from, name+"/") || Holds(from, []string{provider.Source.Identity()}) != nil) {
				return refuse("promoted_from points to a provider that is not: %s", from).WithHint("give the digests that skillmoor lesson suggest prints")
			}
		}
	}
	return nil
}

var (
	percentEscapes = text.Pattern(`(?:%[0-9A-Fa-f]{2})+`)
	umlauts        = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "å", "aa", "ø", "oe")
)

// Holds returns the names that a text has, whatever their case, accents and punctuation, and in URLs and HTML too.
func Holds(content string, names []string) (held []string) {
	plain := percentEscapes().ReplaceAllStringFunc(html.UnescapeString(content), func(escapes string) string {
		decoded, _ := url.PathUnescape(escapes) // they are well-formed
		return decoded
	})
	in := joined(content + "\n" + plain)
	for _, name := range names {
		if in.has(joined(name)) || in.has(joined(umlauts.Replace(norm.NFC.String(strings.ToLower(name))))) {
			held = append(held, name)
		}
	}
	return held
}

// run is words with nothing between them, and the offsets at which one starts or ends.
type run struct {
	letters string
	edges   []bool
}

var hump = text.Pattern(`(\p{Ll})(\p{Lu})|(\pL)(\d)|(\d)(\pL)`)

func joined(content string) run {
	var letters strings.Builder
	var edges []bool
	for _, word := range search.Words(hump().ReplaceAllString(content, "$1$3$5 $2$4$6")) {
		letters.WriteString(word)
		edges = append(append(edges, true), make([]bool, len(word)-1)...)
	}
	return run{letters.String(), append(edges, true)}
}

// has finds a name as whole words, or inside longer ones. That would find ING in testing, so a short name must be whole.
func (r run) has(name run) bool {
	const short = 3
	for at, size := 0, len(name.letters); size > 0; at++ {
		next := strings.Index(r.letters[at:], name.letters)
		if next < 0 {
			break
		}
		at += next
		edges := slices.Clone(r.edges[at : at+size+1])
		whole := edges[0] && edges[size]
		for i, own := range name.edges {
			edges[i] = edges[i] && !own
		}
		if whole || utf8.RuneCountInString(name.letters) > short && !slices.Contains(edges, true) {
			return true
		}
	}
	return false
}
