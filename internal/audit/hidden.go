package audit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillmoor/skillmoor/internal/store"
)

const (
	firstTag, lastTag = 0xE0000, 0xE007F
	// Emoji and copied text have one or two of these in a row. It takes more to spell anything.
	selectorRun, zeroWidthRun = 4, 8
)

// flags are the only emoji that are written with tags.
var flags = strings.NewReplacer(flag("gbeng"), "", flag("gbsct"), "", flag("gbwls"), "")

func flag(region string) string {
	return "\U0001F3F4" + strings.Map(func(r rune) rune { return firstTag + r }, region) + string(rune(lastTag))
}

func isTag(r rune) bool      { return firstTag <= r && r <= lastTag }
func isSelector(r rune) bool { return 0xFE00 <= r && r <= 0xFE0F || 0xE0100 <= r && r <= 0xE01EF }

func isZeroWidth(r rune) bool {
	return 0x200B <= r && r <= 0x200F || 0x202A <= r && r <= 0x202E || 0x2060 <= r && r <= 0x206F || r == 0xFEFF
}

func isRightToLeft(r rune) bool {
	return unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// hiddenIn says what a line hides from a reviewer, or nothing.
func hiddenIn(line string) string {
	if !store.HoldsInvisible([]byte(line)) {
		return ""
	}
	runes := []rune(flags.Replace(line))
	if tags := slices.DeleteFunc(slices.Clone(runes), func(r rune) bool { return !isTag(r) }); len(tags) > 0 {
		// What they spell is left out: an agent may well be reading this.
		return fmt.Sprintf("%d invisible Unicode tag characters, which a model reads as text", len(tags))
	}
	if why := reordering(runes); why != "" {
		return why
	}
	selectors, invisibles := 0, 0
	for i, r := range runes {
		if selectors++; !isSelector(r) {
			selectors = 0
		}
		if invisibles++; !isSelector(r) && !isZeroWidth(r) {
			invisibles = 0
		}
		// Spread out, they carry as much. Emoji have their two; of the others, only one may follow a symbol or an ideograph.
		stray := selectors > 0 && r != 0xFE0F && r != 0xFE0E &&
			(i == 0 || runes[i-1] < utf8.RuneSelf || !unicode.In(runes[i-1], unicode.Han, unicode.Sm, unicode.Myanmar, unicode.P) || r > 0xFFFF && !unicode.Is(unicode.Han, runes[i-1]))
		switch {
		case selectors >= selectorRun || stray:
			return "variation selectors in a run, or out of place, which can carry invisible text"
		case invisibles >= zeroWidthRun:
			return "a run of zero-width characters, which can carry invisible text"
		}
	}
	return ""
}

// reordering finds controls that show a line in another order than it is read. Right-to-left
// prose has use for embeddings and isolates, but closes them, and has letters to go with them.
func reordering(runes []rune) string {
	open, turned := 0, rune(0)
	for _, r := range runes {
		switch r {
		case '\u202D', '\u202E':
			return fmt.Sprintf("a bidirectional override (%U), which shows text in another order than it is read", r)
		case '\u202B', '\u2067':
			open, turned = open+1, r
		case '\u202A', '\u2066', '\u2068':
			open++
		case '\u202C', '\u2069':
			open = max(open-1, 0)
		}
	}
	if turned != 0 && (open > 0 || !slices.ContainsFunc(runes, isRightToLeft)) {
		return fmt.Sprintf("a right-to-left control (%U) outside right-to-left text, which can reorder the line", turned)
	}
	return ""
}
