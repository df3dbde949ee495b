package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/text"
)

// limit is a number of results, or zero if none was given.
type limit int

const maxLimit = 100

func (l limit) or(fallback int) int { return cmp.Or(int(l), fallback) }

func (l *limit) UnmarshalJSON(data []byte) error {
	n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64) // models quote numbers
	if err != nil || n < 1 || n > maxLimit || n != math.Trunc(n) {
		return errors.New("must be a whole number from 1 to 100")
	}
	*l = limit(n)
	return nil
}

// scope is where registry_search looks.
type scope library.Scope

var scopes = []library.Scope{library.InLock, library.InCatalogs}

func (s *scope) UnmarshalText(text []byte) error {
	if *s = scope(text); *s != "" && !slices.Contains(scopes, library.Scope(*s)) {
		return errors.New("must be locked or catalog")
	}
	return nil
}

// names is a list, which may also be given as its one item.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New("must be a list of strings")
	}
	return nil
}

// hosts are versions by name. They may also be given as on the command line.
type hosts map[string]string

func (h *hosts) UnmarshalJSON(data []byte) (err error) {
	var pairs names
	if json.Unmarshal(data, (*map[string]string)(h)) == nil {
		return nil
	} else if pairs.UnmarshalJSON(data) != nil {
		return errors.New(`must give versions by name, as in {"canarchy": "0.5.0"}`)
	}
	*h, err = library.ParseHosts(pairs)
	return err
}

// parseArguments checks a call's arguments against the tool's schema, and decodes them.
func parseArguments[A any](raw json.RawMessage, schema *jsonschema.Schema) (arguments A, err error) {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return arguments, fault.New(fault.Usage, "the arguments must be an object")
	}
	keys := slices.Sorted(maps.Keys(given))
	for _, key := range keys {
		if err := guard(key, given[key], schema.Properties[propertyFor(key, schema)] != nil); err != nil {
			return arguments, err
		}
	}
	for _, key := range keys {
		if property := propertyFor(key, schema); schema.Properties[property] == nil {
			return arguments, fault.New(fault.Usage, "there is no argument %q", key).
				WithHint("%s", text.Suggest(key, schema.PropertyOrder, "the arguments are: "+cmp.Or(strings.Join(schema.PropertyOrder, ", "), "none")))
		} else if string(given[key]) == "null" {
			delete(given, key)
		} else if err := json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", property, given[key]), &arguments); err != nil {
			if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
				err = errors.New("must be a string")
			}
			return arguments, fault.New(fault.Usage, "%s: %v", key, err)
		}
	}
	for _, key := range schema.Required {
		if value := given[key]; value == nil || strings.Trim(string(value), `" `) == "" {
			return arguments, fault.New(fault.Usage, "the argument %s is missing or empty", key)
		}
	}
	return arguments, nil
}

// propertyFor takes the name of a flag that may be repeated, such as tool, for its list.
func propertyFor(key string, schema *jsonschema.Schema) string {
	if schema.Properties[key+"s"] != nil {
		return key + "s"
	}
	return key
}

// freeText are the arguments that name nothing, and so may say anything.
var freeText = []string{"query", "task", "lesson"}

var (
	mutation = text.Pattern(`(?i)writ|delet|commit|remov|force|push|exec|shell|command|mutat|install|^(?:rm|run|cmd|path|file)$`)
	// A shell sequence, a step upward, or a flag that asks for a change. R&D is none.
	smuggled = text.Pattern(`(?i)[;|<>\x60\x00-\x1f]|&(?:&|\s|$)|\$[({]|\.\.|%2e%2e|--(?:write|delete|commit)|\b(?:write|delete|commit)\s*=`)
	// Any other flag, a path or a URL. A tool's name may well be one: Bash(git diff --stat).
	located = text.Pattern(`(?i)(?:^|\s)--?[a-z]|^\s*(?:[/\\]|~[/\\]|\.[/\\]|[a-z]:[/\\])|://`)
)

// guard refuses an argument that tries to do more than name something. Nothing here would
// obey it, but whoever sent it should learn that rather than be told that nothing was found.
func guard(key string, value json.RawMessage, known bool) error {
	if known && slices.Contains(freeText, key) {
		return nil
	}
	refused := !known && (mutation().MatchString(key) || smuggled().MatchString(key) || located().MatchString(key))
	tokens := json.NewDecoder(bytes.NewReader(value))
	tokens.UseNumber() // or one that is too large would end the reading
	for token, err := tokens.Token(); err == nil && !refused; token, err = tokens.Token() {
		if word, ok := token.(string); ok {
			word = withoutRange(word)
			refused = smuggled().MatchString(word) || !strings.HasPrefix(key, "tool") && located().MatchString(word) ||
				!known && !strings.Contains(word, " ") && mutation().MatchString(word)
		}
	}
	if !refused {
		return nil
	}
	return fault.New(fault.PermissionDenied, "the argument %q carries a flag, a shell sequence or a path, and this server only reads locked skills by name", key).
		WithHint("give only a name, a version or a ref such as provider:skill")
}

// withoutRange drops a range of versions, whose < > and || are no shell's.
func withoutRange(word string) string {
	const longestRange = 200
	at := strings.LastIndex(word, "@")
	if rest := word[at+1:]; len(rest) <= longestRange && !strings.Contains(rest, "..") && !strings.ContainsAny(rest, "\r\n") {
		if _, err := semver.NewConstraint(rest); err == nil {
			return word[:at+1]
		}
	}
	return word
}
