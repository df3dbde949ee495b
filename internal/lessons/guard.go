package lessons

import (
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Guard returns why a lesson must not go to layer 1, or nil.
func (d *Draft) Guard(m *lock.Manifest, l *lock.Lock) error {
	refuse := func(format string, args ...any) *fault.Error {
		return fault.New(fault.PolicyViolation, "layer 1 is public, and "+format, args...)
	}
	const generalise = "say it without them, or propose it to a provider of layer 2 or 3"
	// YAML's escapes are undone in the fields alone.
	whole := strings.Join(append([]string{d.Content, d.Title, d.Competence, d.Source, d.UpdateOf}, d.PromotedFrom...), "\n")
	places, addresses := privatePlaces(m, l)
	switch held := Holds(whole, slices.Concat(m.PrivateNames, addresses)); {
	case m.PrivateNames == nil:
		return refuse("%s does not say which names are private", lock.ManifestFile).WithHint(`list them under [lessons], as in private_names = ["Acme"], or write private_names = []`)
	case d.Customer != "" || d.Project != "":
		return refuse("the lesson has a customer or project field").WithHint(generalise)
	case held != nil:
		return refuse("the lesson holds private names: %s", strings.Join(held, ", ")).WithDetails(d.linesWith(held)...).WithHint(generalise)
	}
	parts := func(path string) []string {
		return strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return r == ':' || r == '/' })
	}
	isPrivate := func(part string) bool { return part != skill.LessonsDir && slices.Contains(places, part) }
	for _, from := range d.PromotedFrom {
		if slices.ContainsFunc(parts(from), isPrivate) {
			return refuse("promoted_from has %s, which names a private provider or package", from).WithHint("give the digests that skillmoor lesson suggest prints")
		}
	}
	if source := parts(d.Source); len(source) > 1 && isPrivate(source[0]) {
		return refuse("its source is in a private provider or package").WithHint(generalise)
	}
	return nil
}

// privatePlaces returns the names of the providers and packages of layers 2 and 3, and those providers' addresses.
func privatePlaces(m *lock.Manifest, l *lock.Lock) (names, addresses []string) {
	for name, provider := range m.Providers {
		if provider.Layer > lock.Community {
			names, addresses = append(names, strings.ToLower(name)), append(addresses, provider.Source.Identity())
		}
	}
	for key, entry := range l.Skills {
		if entry.IsPath() || m.Providers[entry.Ref.Provider].Layer > lock.Community {
			names = append(names, strings.ToLower(key))
		}
	}
	slices.Sort(addresses)
	return names, addresses
}

func (d *Draft) linesWith(names []string) (lines []string) {
	const most = 5
	for i, line := range strings.Split(d.Content, "\n") {
		if len(lines) < most && Holds(line, names) != nil {
			lines = append(lines, fmt.Sprintf("line %d: %.200s", i+1, line))
		}
	}
	return lines
}

var (
	percentEscapes = text.Pattern(`(?:%[0-9A-Fa-f]{2})+`)
	markup         = text.Pattern(`<[^<>]*>|\]\([^()]*\)`)
	spelledOut     = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "å", "aa", "ø", "oe")
)

// Holds returns the names that a text has, whatever their case, accents and punctuation, and in URLs and markup too.
func Holds(content string, names []string) (held []string) {
	plain := percentEscapes().ReplaceAllStringFunc(html.UnescapeString(content), func(escapes string) string {
		decoded, _ := url.PathUnescape(escapes) // they are well-formed
		return decoded
	})
	in := joined(content + "\n" + plain + "\n" + markup().ReplaceAllString(plain, " "))
	for _, name := range names {
		spellings := []string{name, spelledOut.Replace(norm.NFC.String(strings.ToLower(name)))}
		for _, spelling := range spellings {
			spellings = append(spellings, strings.ReplaceAll(spelling, "&", " and "), strings.ReplaceAll(spelling, " and ", " & "))
		}
		if slices.ContainsFunc(spellings, func(spelling string) bool { return in.has(joined(spelling)) }) {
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

var hump = text.Pattern(`(\p{Ll})(\p{Lu})|(\pL)(\d)|(\d)(\pL)|(\p{Lu})(\p{Lu}\p{Ll})`)

func joined(content string) run {
	var letters strings.Builder
	var edges []bool
	for _, word := range search.Words(hump().ReplaceAllString(content, "$1$3$5$7 $2$4$6$8")) {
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
		for i, own := range name.edges { // what is left are gaps that the name lacks, as "a mac, meant" has for Acme
			edges[i] = edges[i] && !own
		}
		if whole || utf8.RuneCountInString(name.letters) > short && !slices.Contains(edges, true) {
			return true
		}
	}
	return false
}
