// Package search finds skills by their words. It is deterministic, and uses no model.
//
// Ranking is BM25F over stems and pairs of neighbouring stems. Lengths are weighed against
// fixed typical ones rather than the collection's, so what a skill scores for a term is
// settled when it is indexed: indexes can be searched together, and an update reads only
// the skills that changed.
package search

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
)

// Card is what a skill says of itself, wherever it is.
type Card struct {
	Name         string           `json:"name"`
	Kind         skill.Kind       `json:"kind"`
	Description  string           `json:"description"`
	Version      string           `json:"version"`
	Invocation   skill.Invocation `json:"invocation"`
	Tags         []string         `json:"tags"`
	Domains      []string         `json:"domains"`
	Capabilities []string         `json:"capabilities"`
	Runtimes     []string         `json:"runtimes"`
	// Entry is the file to read first: its instructions, or else its manifest.
	Entry string `json:"entry"`
}

// Document is a skill's text.
type Document struct {
	Card
	body string
}

// Files are the files of a skill, beside its manifests, that Read looks at.
var Files = []string{skill.Markdown, skill.CodexSettings}

// Read returns the document of a skill. file returns one of its Files, or nil if there is none.
func Read(s *skill.Skill, file func(name string) ([]byte, error)) (*Document, error) {
	markdown, err := file(skill.Markdown)
	if err != nil {
		return nil, err
	}
	codex, err := file(skill.CodexSettings)
	description := s.Description
	if len(description) > longestDescription {
		description = strings.ToValidUTF8(description[:longestDescription], "") + "…"
	}
	return &Document{body: skill.Body(markdown), Card: Card{
		Name: s.Name, Kind: s.Kind, Description: description, Version: s.Version, Invocation: s.Invocation(codex),
		Tags: s.Tags, Domains: s.Domains, Capabilities: s.Capabilities, Runtimes: s.Compatibility.Runtimes, Entry: cmp.Or(s.Entry, s.Manifest),
	}}, err
}

// longestDescription keeps a page of results small, whatever a skill puts there.
const longestDescription = 4096

// fingerprint is equal for documents with the same text.
func (d *Document) fingerprint() uint64 {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(d.Card) // neither can fail
	_ = store.Copy(strings.NewReader(d.body), hash)
	return binary.LittleEndian.Uint64(hash.Sum(nil))
}

// Headings returns the titles of the sections of a skill's instructions.
func (d *Document) Headings() []string {
	var headings []string
	d.lines(func(line string, in field, _ bool) {
		if in == inHeadings {
			headings = append(headings, strings.Trim(line, "# \t"))
		}
	})
	return headings
}

func (d *Document) lines(visit func(line string, in field, code bool)) {
	fence := ""
	for line := range strings.Lines(d.body) {
		switch line = strings.TrimSpace(line); {
		case fence != "" && strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "":
			fence = ""
		case fence != "":
			visit(line, inBody, true)
		case strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"), strings.HasPrefix(line, "~~~"):
			fence = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
		case strings.HasPrefix(line, "#"):
			visit(line, inHeadings, false)
		default:
			visit(line, inBody, false)
		}
	}
}

// field is a part of a skill's text, from the most telling.
type field uint8

const (
	inName field = iota
	inTags
	inDomains
	inDescription
	inHeadings
	inBody
	inDisclaimer // the part of a description that says what the skill is not for
	inLabel      // not text, but something to filter by
)

// declares reports whether a word in this field is one that the skill says it is about.
func (f field) declares() bool { return f <= inDescription }

// fields gives each field its weight, its typical length in words, and how fully a longer
// one dilutes its words. Changing any of these, or how text becomes terms, needs a new format.
var fields = [inLabel]struct {
	name                      string
	weight, typical, dilution float32
}{
	inName:        {"name", 128, 2.6, 0.5},
	inTags:        {"tags", 10, 4, 0.5},
	inDomains:     {"domains", 10, 4, 0.5},
	inDescription: {"description", 10, 31, 0.65},
	inHeadings:    {"headings", 3, 37, 0.65},
	inBody:        {"body", 1, 750, 1},
	inDisclaimer:  {"what it is not for", 1, 31, 0},
}

const (
	// saturation is the weighted count at which a term earns half of what it can.
	saturation = 8
	// The opening of a body says what it is for, and its code says the least.
	openingBytes, openingWeight, codeWeight = 1000, 1.5, 0.7
)

// disclaimers are the phrases after which a sentence says what a skill is not for.
var disclaimers = []string{
	" not for ", " not use", "n't use", "n’t use", " never use", " not trigger", " not when ", " not intended ", " not to be used ", " not apply ",
	" not cover ", " not handle ", " skip for ", " skip when ", " skip if ", " out of scope", " ne pas utiliser ", " pas pour ",
}

var sentenceEnds = strings.NewReplacer(". ", "\n ", "; ", "\n ", "。", "\n ")

// disclaimerAt returns where a sentence starts to disclaim. One that points somewhere else does from its start.
func disclaimerAt(sentence string) int {
	lower := strings.Map(func(r rune) rune { // only ASCII, so that no offset moves
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, sentence)
	if strings.HasSuffix(strings.TrimRight(lower, ".\n"), " instead") || strings.Contains(lower, " elsewhere") {
		return 0
	}
	start := len(sentence)
	for _, phrase := range disclaimers {
		if i := strings.Index(lower, phrase); i >= 0 {
			start = min(start, i)
		}
	}
	return start
}

// weigher turns documents into weighted terms. It is for one goroutine.
type weigher struct {
	lexicon *lexicon
	found   [inLabel][]occurrence
	lengths [inLabel]int
	places  map[term]int32 // in weights
	weights []weighted
}

type occurrence struct {
	term   term
	weight float32
}

// weighted is all that a document has of a term, and the most telling field that has it.
type weighted struct {
	occurrence
	field field
}

// weigh returns the document's terms, which last until the next call, and how many words its name has.
func (w *weigher) weigh(d *Document) (terms []weighted, nameWords int) {
	w.collect(d)
	clear(w.places)
	w.weights, nameWords = w.weights[:0], w.lengths[inName]
	for in, f := range fields {
		const shortest = 0.1 // of the typical length: one word of a stub is not a whole manual on it
		scale := f.weight / max(1-f.dilution+f.dilution*float32(w.lengths[in])/f.typical, shortest)
		for _, o := range w.found[in] {
			i, seen := w.places[o.term]
			if !seen {
				i = int32(len(w.weights))
				w.places[o.term], w.weights = i, append(w.weights, weighted{occurrence{term: o.term}, field(in)})
			}
			w.weights[i].weight += float32(o.weight * scale) // the conversion keeps any machine from fusing the two steps
		}
		w.found[in], w.lengths[in] = w.found[in][:0], 0
	}
	return w.weights, nameWords
}

func (w *weigher) collect(d *Document) {
	w.add(d.Name, inName, 1)
	w.add(strings.Join(d.Tags, ",")+","+strings.Join(d.Capabilities, ","), inTags, 1)
	w.add(strings.Join(d.Domains, ","), inDomains, 1)
	for sentence := range strings.Lines(sentenceEnds.Replace(" " + strings.Join(strings.Fields(d.Description), " "))) {
		at := disclaimerAt(sentence)
		w.add(sentence[:at], inDescription, 1)
		w.add(sentence[at:], inDisclaimer, 1)
	}
	prose := 0
	d.lines(func(line string, in field, code bool) {
		switch {
		case code:
			w.add(line, in, codeWeight)
		case in == inBody && prose < openingBytes:
			prose += len(line)
			w.add(line, in, openingWeight)
		default:
			w.add(line, in, 1)
		}
	})
}

func (w *weigher) add(text string, in field, weight float32) {
	found := w.found[in]
	var previous term
	for spelling, gap := range spellings(text) {
		if gap == pause {
			previous = 0
		}
		t := w.lexicon.meaningOf(spelling)
		if t == 0 {
			continue
		}
		before := len(found)
		found = append(found, occurrence{t, weight})
		for hump := range humps(spelling) {
			if part := w.lexicon.meaningOf(hump); part != 0 {
				found = append(found, occurrence{part, weight})
			}
		}
		if w.lengths[in] += len(found) - before; previous != 0 {
			found = append(found, occurrence{pairOf(previous, t), weight})
		}
		if previous = t; in.declares() {
			found = append(found, occurrence{exactly(Fold(spelling)), weight})
		}
	}
	w.found[in] = found
}
