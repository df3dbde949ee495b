package search

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// vocabulary is what a typo may have meant: the names of an index, and their words.
type vocabulary []spelling

type spelling struct {
	text    string
	letters uint32 // the set of them, which rules out nearly every word in one step
}

func lettersOf(text string) (set uint32) {
	for _, r := range text {
		if r != '-' {
			set |= 1 << (r % 32)
		}
	}
	return set
}

func vocabularyOf(names string) (v vocabulary) {
	for name := range strings.FieldsSeq(names) {
		if v = append(v, spelling{name, lettersOf(name)}); strings.Contains(name, "-") {
			for part := range strings.SplitSeq(name, "-") {
				v = append(v, spelling{part, lettersOf(part)})
			}
		}
	}
	return v
}

// guesses are the likeliest meanings of one word.
type guesses struct {
	typed    []rune
	text     string
	letters  uint32
	unended  bool // it may be the start of a word
	misspelt bool // it may be a typo

	best  []string
	edits int // that those take, or else the most that are tolerated
}

// newGuesses is lenient for a short query, which is typed. A long one is mostly pasted, and
// what no skill has in it is more often an identifier than a typo.
func newGuesses(word string, short, isWord bool) *guesses {
	g := &guesses{typed: []rune(word), text: word, letters: lettersOf(word), unended: short && len(word) >= 4, misspelt: !isWord}
	switch length := len(g.typed); {
	case short && length >= 8:
		g.edits = 2
	case short && length >= 3 || length >= 7:
		g.edits = 1
	}
	return g
}

func (g *guesses) consider(v vocabulary) {
	for _, s := range v {
		edits := g.edits + 1
		if g.unended && strings.HasPrefix(s.text, g.text) && !strings.Contains(s.text, "-") {
			edits = 1
		} else if differing := bits.OnesCount32(s.letters ^ g.letters); g.misspelt && differing <= 2*g.edits && (len(g.typed) > 3 || differing == 0) {
			// Three letters have too many neighbours for anything but a swap.
			edits = distance(g.typed, []rune(strings.ReplaceAll(s.text, "-", "")), g.edits)
		}
		if edits < g.edits {
			g.best, g.edits = nil, edits
		}
		if edits == g.edits && s.text != g.text && !slices.Contains(g.best, s.text) {
			g.best = append(g.best, s.text)
		}
	}
}

// likeliest returns a few of the best guesses, the same ones in whatever order they were met.
func (g *guesses) likeliest() []string {
	slices.SortFunc(g.best, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return g.best[:min(len(g.best), 4)]
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a
// into b. Past the limit it returns only something greater.
func distance(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a) + len(b)
	}
	if limit == 0 || max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	fewest := min(distance(a[1:], b, limit-1), distance(a, b[1:], limit-1), distance(a[1:], b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		fewest = min(fewest, distance(a[2:], b[2:], limit-1))
	}
	return fewest + 1
}

// forgiveTypos adds the names that a word may have meant, if no skill says it is about that word.
func (r *ranking) forgiveTypos() error {
	const mostGuessed = 16
	short, guessed := r.isShort(), 0
	for _, w := range r.terms {
		if w.spelling == "" || guessed == mostGuessed {
			continue
		}
		having, declared := 0, false
		for _, postings := range w.postings {
			having += len(postings)
			declared = declared || short && slices.ContainsFunc(postings, func(p posting) bool { return p.field().declares() })
		}
		if declared || !short && having > 0 {
			continue
		}
		// Among thousands of bodies, a few will have made the same typo. More make it a word.
		g := newGuesses(w.spelling, short, having*1000 > len(r.rows))
		if g.edits == 0 {
			continue
		}
		guessed++
		for _, x := range r.indexes {
			v, err := x.vocabulary()
			if err != nil {
				return err
			}
			g.consider(v)
		}
		for _, guess := range g.likeliest() {
			for meant := range spellings(guess) {
				r.addWord(wordOf(meant), w.term, guessShare, w.spelling)
			}
		}
	}
	return r.lookUpAll()
}
