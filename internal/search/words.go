package search

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/unicode/norm"
)

// term is the hash of what the index looks up: a stem, two neighbouring stems, or a label.
type term uint64

// termOf is FNV-1a, mixed so that the top bits, which place a term in the index, vary.
func termOf(text string) term {
	hash := uint64(14695981039346656037)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return mix(hash)
}

func pairOf(first, second term) term { return mix(uint64(first)*31 + uint64(second)>>1) }

func mix(hash uint64) term {
	hash = (hash ^ hash>>32) * 0x9E3779B97F4A7C15
	return term(hash ^ hash>>29)
}

// gap is what stands between a word and the one before it.
type gap int

const (
	touching gap = iota
	hyphen
	space
	pause // punctuation or a line's start: the two words are no phrase
)

// spellings splits text into words, as they are written.
func spellings(text string) iter.Seq2[string, gap] {
	return func(yield func(string, gap) bool) {
		text := norm.NFKC.String(text)
		before := pause
		for i := 0; i < len(text); {
			end := wordEnd(text, i)
			if end > i {
				if !yield(text[i:end], before) {
					return
				}
				i, before = end, touching
				continue
			}
			r, size := utf8.DecodeRuneInString(text[i:])
			switch i += size; {
			case r == '-' && before == touching:
				before = hyphen
			case isPause(r), r == '.' && wordEnd(text, i) == i:
				before = pause
			default:
				before = max(before, space)
			}
		}
	}
}

func isPause(r rune) bool {
	switch r {
	case '\n', ',', ';', ':', '|', '(', ')', '!', '?', '。', '、':
		return true
	}
	return false
}

// wordEnd returns the end of the word at start, which is start if there is none.
func wordEnd(text string, start int) int {
	i, glyph := start, false
	for i < len(text) {
		if c := text[i]; c < utf8.RuneSelf {
			if glyph || c|0x20-'a' >= 26 && c-'0' >= 10 {
				break
			}
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if i == start || !unicode.IsMark(r) {
			if glyph || !unicode.IsLetter(r) && !unicode.IsDigit(r) || isGlyph(r) && i > start {
				break
			}
			glyph = isGlyph(r)
		}
		i += size
	}
	if i == start+1 { // C++, C# and F# are not C and F
		for _, suffix := range []string{"++", "#"} {
			if strings.HasPrefix(text[i:], suffix) {
				return i + len(suffix)
			}
		}
	}
	return i
}

// isGlyph counts Korean in: it has spaces, but its particles stick to the word before them.
func isGlyph(r rune) bool {
	const firstThai, longVowel = 0x0E00, 'ー'
	return r >= firstThai && (r == longVowel ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// Words returns those of a text, without case or accents.
func Words(text string) (words []string) {
	for spelling := range spellings(text) {
		if word := Fold(spelling); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// Stems is Words without their endings, or those that say nothing.
func Stems(text string) (stems []string) {
	for _, word := range Words(text) {
		if !englishFillers()[word] {
			stems = append(stems, stem(word))
		}
	}
	return stems
}

// meaningOf returns a word's term, which is zero if the word says nothing, as "the" and "12" do.
func meaningOf(spelling string) term {
	const longest = 48 // a longer one is a hash or Base64
	if len(spelling) > longest || len(spelling) < 3 && strings.Trim(spelling, "0123456789") == "" {
		return 0
	}
	if folded := Fold(spelling); !englishFillers()[folded] {
		return termOf(stem(folded))
	}
	return 0
}

// exactly returns the term of a word with no more than its plural taken off. Stems alone
// would take excellence for Excel.
func exactly(folded string) term { return termOf("=" + strings.TrimSuffix(folded, "s")) }

// lexicon remembers meanings, because stemming is slow. A spelling's hash gives it one
// place, so the memory is fixed and finding it is one read. It is for one goroutine.
type lexicon [1 << 17]struct{ spelling, meaning term }

func (l *lexicon) meaningOf(spelling string) term {
	hash := termOf(spelling)
	place := &l[hash%term(len(l))]
	if place.spelling != hash {
		place.spelling, place.meaning = hash, meaningOf(spelling)
	}
	return place.meaning
}

// humps yields the parts of a word in camel case: Deep and Stream for DeepStream.
func humps(spelling string) iter.Seq[string] {
	return func(yield func(string) bool) {
		const shortest = 3
		start := 0
		for i := 1; i <= len(spelling); i++ {
			if i == len(spelling) && start > 0 || i < len(spelling) && spelling[i]-'A' < 26 && spelling[i-1]-'a' < 26 {
				if i-start >= shortest && !yield(spelling[start:i]) {
					return
				}
				start = i
			}
		}
	}
}

// unaccented are the letters whose accent Unicode does not split off.
var unaccented = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

// Fold drops case, and marks where they are accents. In Devanagari or Thai they are vowels.
func Fold(spelling string) string {
	lower := strings.ToLower(spelling)
	if len(lower) == utf8.RuneCountInString(lower) {
		return lower
	}
	accents := false
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if !unicode.IsMark(r) {
			accents = unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Arabic, unicode.Hebrew)
		} else if accents {
			return -1
		}
		return r
	}, norm.NFD.String(unaccented.Replace(lower))))
}

// stem takes every word in Latin letters for English. French loses its plurals and most of
// its endings that way too, and a query need not be in its skill's language.
func stem(folded string) string {
	env := snowballstem.NewEnv(folded)
	switch first, _ := utf8.DecodeRuneInString(folded); {
	case unicode.Is(unicode.Cyrillic, first):
		russian.Stem(env)
	case first < utf8.RuneSelf && !strings.ContainsAny(folded, "0123456789"):
		english.Stem(env)
	}
	return env.Current()
}

func setOf(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for w := range strings.FieldsSeq(words) {
			set[w] = true
		}
		return set
	})
}

// englishFillers are words that no search means, with the pieces that an apostrophe leaves.
var englishFillers = setOf(`
	a an the this that these those some any all each both few more most other such same own
	i me my myself we our you your he him his she her it its itself they them their
	am is are was were be been being do does did doing have has had having
	can could should will would what when where which while who whom why how
	about above after again at before between by during for from in into of off on out over through to under until with
	also and as because but further here if just no nor not now once only or so than then there too very
	s t m d re ve ll don doesn didn isn won`)
