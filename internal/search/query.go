package search

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// maxQuery is the length limit of a query, in bytes.
const maxQuery = 64 << 10

// CheckQuery refuses a query that is empty or too long.
func CheckQuery(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fault.New(fault.Usage, "the query is empty").WithHint("give a name, some words, or the task")
	case len(text) > maxQuery:
		return fault.New(fault.LimitExceeded, "the query is longer than the limit of 64 KiB")
	}
	return nil
}

// query is the distinct terms of a text.
type query struct {
	terms  []*wanted
	byTerm map[term]*wanted
	// words are all that were not fillers, in order, each followed by any translation.
	words        []*word
	translations int
}

// isShort tells a query that someone typed from a task that was pasted.
func (q *query) isShort() bool { return len(q.words)-q.translations <= 8 }

// word is one spelling in a query.
type word struct {
	folded string // in lower case, with no accents
	term   term
	humps  []term
	// glyph is set for one character of a script that puts no spaces between words.
	glyph bool
}

func wordOf(spelling string) *word {
	first, _ := utf8.DecodeRuneInString(spelling)
	w := &word{folded: Fold(spelling), term: meaningOf(spelling), glyph: isGlyph(first)}
	for hump := range humps(spelling) {
		w.humps = append(w.humps, meaningOf(hump))
	}
	return w
}

// wanted is one term of a query.
type wanted struct {
	term term
	// shown is how evidence names it. It is empty for a pair of words or an exact spelling, which are only a bonus.
	shown string
	// typed is the term of the query's own word that it stands for.
	typed term
	// spelling is set if it is such a word, and so may be a typo.
	spelling string
	position int // how many words come before it
	count    int
	share    float64 // of a whole word's weight

	weight   float32
	rarity   float32
	postings [][]posting // by index
}

// What a term that is not one of the query's words counts for.
const pairShare, guessShare, exactShare = 0.7, 0.6, 0.7

func parse(text string) *query {
	q := &query{byTerm: map[term]*wanted{}}
	var words []*word
	var gaps []gap
	known := map[string]*word{}
	for spelling, g := range spellings(text) {
		if known[spelling] == nil {
			known[spelling] = wordOf(spelling)
		}
		words, gaps = append(words, known[spelling]), append(gaps, g)
	}
	french := isFrench(text, words)
	var previous, previousEnglish term
	for i, w := range words {
		if gaps[i] == pause {
			previous, previousEnglish = 0, 0
		}
		if gaps[i] == hyphen { // AI-Q is also written AIQ
			q.addWord(wordOf(words[i-1].folded+w.folded), w.term, 1, "")
		}
		if w.term == 0 || french && frenchFillers()[w.folded] {
			continue
		}
		q.words = append(q.words, w)
		if w.glyph {
			q.addGlyph(words, gaps, i)
			continue
		}
		q.addWord(w, w.term, 1, "").spelling = w.folded
		for _, hump := range w.humps {
			q.add(wanted{term: hump, shown: w.folded, typed: w.term, share: 1})
		}
		q.addPair(previous, w.term)
		previous, previousEnglish = w.term, q.translate(w, french, previousEnglish)
	}
	for i := 0; i < len(q.words) && q.isShort(); i++ {
		if w := q.words[i]; !w.glyph {
			q.add(wanted{term: exactly(w.folded), share: exactShare})
		}
	}
	return q
}

// addGlyph takes a character with the one before it, and alone only where it stands alone.
func (q *query) addGlyph(words []*word, gaps []gap, i int) {
	joined := func(i int) bool {
		return i > 0 && i < len(words) && gaps[i] == touching && words[i-1].glyph && words[i].glyph
	}
	if w := words[i]; joined(i) {
		pair := pairOf(words[i-1].term, w.term)
		q.add(wanted{term: pair, shown: words[i-1].folded + w.folded, typed: pair, share: 1})
	} else if !joined(i + 1) {
		q.addWord(w, w.term, 1, "")
	}
}

// translate adds the English for a French word. It returns the last English term, for the next pair.
func (q *query) translate(w *word, french bool, previous term) term {
	meanings := englishFor(w.folded, french)
	if meanings == "" {
		return w.term
	}
	last := w.term
	for spelling := range spellings(meanings) {
		meaning := wordOf(spelling)
		if last = meaning.term; last != w.term {
			q.words, q.translations = append(q.words, meaning), q.translations+1
			q.addWord(meaning, w.term, 1, w.folded)
			q.addPair(previous, last)
			q.addPair(last, previous) // revue de code is code review
		}
	}
	q.byTerm[w.term].spelling = ""
	return last
}

func (q *query) addWord(w *word, typed term, share float64, inPlaceOf string) *wanted {
	shown := w.folded
	if inPlaceOf != "" {
		shown += " (for " + inPlaceOf + ")"
	}
	return q.add(wanted{term: w.term, shown: shown, typed: typed, share: share})
}

func (q *query) addPair(first, second term) {
	if first != 0 && second != 0 {
		q.add(wanted{term: pairOf(first, second), share: pairShare})
	}
}

func (q *query) add(w wanted) *wanted {
	if w.term == 0 {
		return &wanted{}
	}
	known := q.byTerm[w.term]
	if known == nil {
		known = new(w)
		known.position = len(q.words)
		q.byTerm[w.term], q.terms = known, append(q.terms, known)
	}
	known.count++
	return known
}

// weigh settles what a term can earn, from how many of all the skills have it. Repeating a
// word adds less and less, and a long task says what it is about before it goes into detail.
func (w *wanted) weigh(having, all int) {
	const rarityPower, repetition, fading = 1.2, 0.6, 0.1
	rarity := math.Pow(math.Log1p((float64(all-having)+0.5)/(float64(having)+0.5)), rarityPower)
	repeated := (repetition + 1) * float64(w.count) / (repetition + float64(w.count))
	w.rarity = float32(rarity * w.share)
	w.weight = float32(rarity * w.share * repeated / (1 + fading*math.Log1p(float64(w.position)/10)))
}
