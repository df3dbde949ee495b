package asjson

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Aliases can make a small document stand for an enormous one.
const maxExpanded, maxDepth = 8 << 20, 64

// Unambiguous converts YAML that every parser of YAML 1.2 reads the same way, and refuses the rest.
func Unambiguous(node *yaml.Node) (json.RawMessage, error) {
	w := writer{budget: maxExpanded, strict: true}
	err := w.value(node, 0)
	return w.out, err
}

// writer reads scalars by YAML 1.2's core schema. The library would read 2026-01-02 as a
// time, and 010 as eight.
type writer struct {
	out    []byte
	budget int
	merged int // fields visited in merging
	strict bool
}

func refuse(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", n.Line, fmt.Sprintf(format, args...))
}

func (w *writer) value(n *yaml.Node, depth int) (err error) {
	switch {
	case len(w.out)+w.merged > w.budget || depth > maxDepth:
		return refuse(n, "it expands past the limit of 8 MiB and 64 levels")
	case w.strict && n.Style&yaml.TaggedStyle != 0:
		return refuse(n, "parsers differ on the tag %s", n.Tag)
	}
	switch n.Kind {
	case yaml.DocumentNode:
		return w.value(n.Content[0], depth)
	case yaml.AliasNode:
		return w.value(n.Alias, depth+1)
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		err = w.fields(n, depth, map[string]bool{})
		w.out = append(w.out, '}')
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			err = w.value(n.Content[i], depth+1)
		}
		w.out = append(w.out, ']')
	default:
		w.out = append(w.out, scalar(n)...)
		if w.strict && n.Style == 0 && notFinite().MatchString(n.Value) {
			return refuse(n, "JSON has no number %s", n.Value)
		}
	}
	return err
}

// fields writes those of a mapping's keys that are not yet written, and then what it merges in.
func (w *writer) fields(n *yaml.Node, depth int, written map[string]bool) error {
	own := map[string]bool{}
	var merges []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch w.merged++; {
		case key.Kind != yaml.ScalarNode || w.strict && (key.Tag == "!!merge" || scalar(key)[0] != '"'):
			return refuse(key, "a key is not plain text")
		case own[key.Value]:
			return refuse(key, "the key %s is given twice", key.Value)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merges = append(merges, value.Content...)
		case key.Tag == "!!merge":
			merges = append(merges, value)
		case !written[key.Value]:
			if len(written) > 0 {
				w.out = append(w.out, ',')
			}
			w.out, written[key.Value] = append(append(w.out, quote(key.Value)...), ':'), true
			if err := w.value(value, depth+1); err != nil {
				return err
			}
		}
		own[key.Value] = true
	}
	for _, other := range merges {
		if other.Alias != nil {
			other = other.Alias
		}
		if w.merged++; other.Kind != yaml.MappingNode || depth > maxDepth || w.merged > w.budget/8 {
			return refuse(other, "this cannot be merged")
		}
		if err := w.fields(other, depth+1, written); err != nil {
			return err
		}
	}
	return nil
}

var (
	integer   = text.Pattern(`^(?:[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)$`)
	fraction  = text.Pattern(`^[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?$`)
	notFinite = text.Pattern(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)|[-+]?[0-9.]+[eE]\+?[0-9]{3,})$`)
)

func scalar(n *yaml.Node) string {
	const longestNumber = 300
	if n.Style&^yaml.TaggedStyle != 0 || n.Style != 0 && n.Tag == "!!str" || len(n.Value) > longestNumber {
		return quote(n.Value)
	}
	switch n.Value {
	case "", "~", "null", "Null", "NULL":
		return "null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.ToLower(n.Value)
	}
	if integer().MatchString(n.Value) {
		base := 10
		if strings.ContainsAny(n.Value, "ox") {
			base = 0
		}
		number, _ := new(big.Int).SetString(n.Value, base)
		return number.String()
	}
	if number, _ := strconv.ParseFloat(n.Value, 64); fraction().MatchString(n.Value) && !math.IsInf(number, 0) {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return quote(n.Value)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
