package text

import (
	"strings"

	"github.com/xrash/smetrics"
)

// Closest returns the candidate that word is most likely a typo of.
func Closest(word string, candidates []string) (string, bool) {
	best, fewest := "", min(max(len(word)/3, 2), len(word)-1)+1
	for _, candidate := range candidates {
		edits := smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(candidate), 1, 1, 1)
		if edits < fewest || edits == fewest && candidate < best {
			best, fewest = candidate, edits
		}
	}
	return best, best != ""
}

// Suggest returns "did you mean X?" for a likely typo, and otherwise the fallback.
func Suggest(word string, candidates []string, fallback string) string {
	if closest, ok := Closest(word, candidates); ok {
		return "did you mean " + closest + "?"
	}
	return fallback
}
