package search

import (
	"strings"
	"sync"
)

// Intent is what a task sets out to do.
type Intent string

// cues are the words that give an intent away. French ones arrive here translated.
var cues = map[Intent]string{
	"diagnose":  "diagnose debug troubleshoot investigate fix bug crash fail failure broken error outage leak hang",
	"plan":      "plan design roadmap brainstorm architect estimate prioritize",
	"implement": "implement build create add develop generate scaffold write make",
	"test":      "test verify validate coverage fuzz",
	"review":    "review audit critique inspect assess proofread",
	"refactor":  "refactor simplify restructure cleanup modernize",
	"optimize":  "optimize optimise speed slow faster tune",
	"migrate":   "migrate upgrade convert",
	"deploy":    "deploy publish ship install provision",
	"document":  "documentation docs readme changelog docstring",
	"research":  "research explain understand analyze analyse summarize compare",
}

// vague are the words that leave the intent to those around them: to write tests is to test.
var vague = setOf("write add create generate make error")

// symptoms are the stems that say something is wrong, whatever else the task names.
var symptoms = setOf("fail failur crash broken outag hang")

var intents = sync.OnceValue(func() map[term]Intent {
	byTerm := map[term]Intent{}
	for intent, words := range cues {
		for w := range strings.FieldsSeq(words) {
			byTerm[termOf(stem(w))] = intent
		}
	}
	return byTerm
})

// intent returns the intent that clearly outweighs the others. The first cue is usually the
// task's own verb, and counts double: to fix a test is to diagnose.
func (q *query) intent() Intent {
	votes, total, weight := map[Intent]float64{}, 0.0, 2.0
	for _, w := range q.words {
		intent, isCue := intents()[w.term]
		switch {
		case !isCue, intent == "document" && w.folded != "documentation" && w.term == termOf("document") && w != q.words[0]: // a PDF document
		case vague()[w.folded]:
			votes[intent], total = votes[intent]+0.5, total+0.5
		case symptoms()[stem(w.folded)]:
			votes[intent], total = votes[intent]+2.5, total+2.5
		default:
			votes[intent], total, weight = votes[intent]+weight, total+weight, 1
		}
	}
	for intent, share := range votes {
		if share > total/2 { // which only one can be
			return intent
		}
	}
	return ""
}
