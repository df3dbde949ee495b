package mcpconfig

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillmoor/skillmoor/internal/asjson"
)

// mergeJSON edits the syntax tree, so comments, order and spacing stay.
func (c Client) mergeJSON(content string) (string, existing, error) {
	var old existing
	root, err := asjson.ParseCommented(content)
	if blank, blankErr := asjson.ParseCommented(content + "{}"); err != nil && blankErr == nil { // it has comments at most
		root, err = blank, nil
	}
	if err != nil {
		return "", old, c.invalid(0, "this is not valid JSON: %v", err)
	}
	e := editor{unit: indentOf(content)}
	place := &root
	for depth, key := range []string{c.servers, serverName, ""} {
		object, ok := place.Value.(*hujson.Object)
		if !ok {
			return "", old, c.invalid(1+strings.Count(content[:min(place.StartOffset, len(content))], "\n"), "this must be a JSON object")
		}
		if key != "" {
			place = e.member(object, key, depth+1)
			continue
		}
		plain := place.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &old) // what is not as it should be is replaced
		want := c.Entry()
		if want.Type != "" || old.Type != "" {
			e.member(object, "type", depth+1).Value = hujson.String("stdio")
		}
		e.member(object, "command", depth+1).Value = hujson.String(want.Command)
		e.member(object, "args", depth+1).Value = listOf(want.Args)
	}
	return string(root.Pack()), old, nil
}

// indentOf returns what the file's first indented line starts with.
func indentOf(content string) string {
	for line := range strings.Lines(content) {
		if rest := strings.TrimLeft(line, " \t"); rest != line && strings.HasPrefix(rest, `"`) {
			return line[:len(line)-len(rest)]
		}
	}
	return "  "
}

type editor struct{ unit string }

// member returns the value of a key, the last if it is repeated. If there is none, it adds
// the key with an empty object, on a line of its own.
func (e editor) member(object *hujson.Object, key string, depth int) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if name, ok := m.Name.Value.(hujson.Literal); ok && name.String() == key {
			return &object.Members[i].Value
		}
	}
	// A comment before the closing brace belongs to what was last, so it stays ahead of the new key.
	comments := bytes.TrimRight(object.AfterExtra, " \t\n")
	object.AfterExtra = hujson.Extra("\n" + strings.Repeat(e.unit, depth-1))
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(comments, []byte("\n"+strings.Repeat(e.unit, depth))), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	})
	return &object.Members[len(object.Members)-1].Value
}

func listOf(items []string) *hujson.Array {
	list := &hujson.Array{}
	for i, item := range items {
		list.Elements = append(list.Elements, hujson.Value{BeforeExtra: hujson.Extra(strings.Repeat(" ", min(i, 1))), Value: hujson.String(item)})
	}
	return list
}
