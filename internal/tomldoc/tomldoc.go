// Package tomldoc treats a TOML file as the text that a person wrote: it finds the line of
// a key, and changes one value while every comment and every other line stays as it is.
package tomldoc

import (
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Doc is a valid TOML document with LF line ends.
type Doc struct {
	statements []statement
}

// statement is a table header, a key with its value, or a blank or comment line.
type statement struct {
	text   string   // with its final line end
	key    toml.Key // from the root; nil for a blank or comment line
	table  toml.Key // the table it stands in
	header bool
}

func (s statement) isComment() bool { return strings.HasPrefix(strings.TrimSpace(s.text), "#") }
func (s statement) isBlank() bool   { return strings.TrimSpace(s.text) == "" }

func (s statement) under(key ...string) bool {
	return len(s.key) >= len(key) && slices.Equal(s.key[:len(key)], key)
}

// nameIn returns the name in a table that the statement gives, or gives a part of.
func (s statement) nameIn(table toml.Key) (string, bool) {
	if len(s.key) > len(table) && s.under(table...) {
		return s.key[len(table)], true
	}
	return "", false
}

// Parse splits text into statements. The decoder decides where one ends: it is the
// shortest run of lines that is a document of its own.
func Parse(text string) *Doc {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var doc Doc
	var table toml.Key
	pending := ""
	for line := range strings.Lines(text) {
		pending += line
		meta, err := toml.Decode(pending, new(struct{}))
		if err != nil {
			continue
		}
		s := statement{text: pending, table: table, header: strings.HasPrefix(strings.TrimSpace(pending), "[")}
		// An inline table's own key is listed after those within it.
		if keys := meta.Keys(); len(keys) > 0 {
			own := slices.MinFunc(keys, func(a, b toml.Key) int { return len(a) - len(b) })
			if s.key = slices.Concat(table, own); s.header {
				s.key, s.table, table = own, own, own
			}
		}
		doc.statements, pending = append(doc.statements, s), ""
	}
	if pending != "" {
		doc.statements = append(doc.statements, statement{text: pending, table: table})
	}
	return &doc
}

func (d *Doc) String() string {
	var b strings.Builder
	for _, s := range d.statements {
		b.WriteString(s.text)
	}
	return b.String()
}

// Line returns the line of text on which key is set, else that of the nearest key around
// it, else 0.
func Line(text string, key ...string) int { return Parse(text).Line(key...) }

// Line is the function Line, for a document that is already parsed.
func (d *Doc) Line(key ...string) int {
	for ; len(key) > 0; key = key[:len(key)-1] {
		line := 1
		for _, s := range d.statements {
			if s.under(key...) {
				return line
			}
			line += strings.Count(s.text, "\n")
		}
	}
	return 0
}

// Inlines reports whether a table is given, in whole or in part, by an assignment outside
// it. TOML then forbids a header for it, though the decoder lets one pass.
func (d *Doc) Inlines(table toml.Key) bool {
	return slices.ContainsFunc(d.statements, func(s statement) bool {
		shared := min(len(s.key), len(table))
		return !s.header && shared > 0 && len(s.table) < len(table) && slices.Equal(s.key[:shared], table[:shared])
	})
}

// table returns where the nth table of an array of tables starts and ends.
func (d *Doc) table(name string, n int) (start, end int) {
	for i, s := range d.statements {
		if s.header && slices.Equal(s.key, toml.Key{name}) {
			if n--; n < 0 {
				start, end = i, i+1
				for j := end; j < len(d.statements) && !d.statements[j].header; j++ {
					if d.statements[j].key != nil {
						end = j + 1
					}
				}
				return start, end
			}
		}
	}
	return 0, 0
}

// TableLine returns the line of the nth table of an array of tables.
func (d *Doc) TableLine(name string, n int) int {
	start, _ := d.table(name, n)
	return 1 + strings.Count((&Doc{d.statements[:start]}).String(), "\n")
}

// SetTable gives the nth table of an array of tables the fields. If there is no such table
// it adds one at the end, and with no fields it removes the table.
func (d *Doc) SetTable(name string, n int, fields Fields) {
	var table []statement
	if len(fields) > 0 {
		table = Parse("[[" + name + "]]\n" + strings.Join(fields, "\n")).statements
	}
	start, end := d.table(name, n)
	if end == 0 {
		if start, end = len(d.statements), len(d.statements); start > 0 && !d.statements[start-1].isBlank() {
			table = slices.Insert(table, 0, statement{text: "\n"})
		}
	}
	if len(table) == 0 && start > 0 && d.statements[start-1].isBlank() {
		start--
	}
	comments := slices.DeleteFunc(slices.Clone(d.statements[start:end]), func(s statement) bool { return !s.isComment() })
	d.statements = slices.Replace(d.statements, start, end, slices.Concat(table, comments)...)
}

// Set gives names in a table values, written as TOML. A new name goes in sorted position,
// so that two branches which each add one usually merge. A new table goes at the end, or
// ahead of any table named in before.
func (d *Doc) Set(table toml.Key, values map[string]string, before ...string) {
	fresh := maps.Clone(values)
	for i := range d.statements {
		old := &d.statements[i]
		if name, ok := old.nameIn(table); ok && fresh[name] != "" && len(old.key) == len(table)+1 && slices.Equal(old.table, table) {
			indent := old.text[:len(old.text)-len(strings.TrimLeft(old.text, " \t"))]
			old.text = indent + Key(name) + " = " + fresh[name] + trailer(old.text)
			delete(fresh, name)
		}
	}
	if len(fresh) > 0 {
		d.Delete(table, func(name string) bool { return fresh[name] != "" }) // those that are written another way
		d.insert(table, fresh, d.header(table, before)+1)
	}
}

// insert merges new keys into the table whose statements start at an index.
func (d *Doc) insert(table toml.Key, values map[string]string, at int) {
	names, merged := slices.Sorted(maps.Keys(values)), slices.Clone(d.statements[:at])
	take := func() {
		merged = append(merged, statement{text: Key(names[0]) + " = " + values[names[0]] + "\n", key: append(slices.Clip(table), names[0]), table: table})
		names = names[1:]
	}
	for i := at; i < len(d.statements) && !d.statements[i].header; i++ {
		name, isKey := d.statements[i].nameIn(table)
		if !isKey {
			continue
		}
		own := max(d.withComments(i), at)
		merged = append(merged, d.statements[at:own]...)
		for len(names) > 0 && names[0] < name {
			take()
		}
		merged, at = append(merged, d.statements[own:i+1]...), i+1
	}
	for len(names) > 0 {
		take()
	}
	d.statements = append(merged, d.statements[at:]...)
}

// header returns the index of a table's header, adding the table if need be.
func (d *Doc) header(table toml.Key, before []string) int {
	if i := slices.IndexFunc(d.statements, func(s statement) bool { return s.header && slices.Equal(s.key, table) }); i >= 0 {
		return i
	}
	header, blank := statement{text: "[" + table.String() + "]\n", key: table, table: table, header: true}, statement{text: "\n"}
	if i := slices.IndexFunc(d.statements, func(s statement) bool {
		return s.header && slices.ContainsFunc(before, func(name string) bool { return s.under(strings.Split(name, ".")[0]) })
	}); i >= 0 {
		if above := d.withComments(i); above > 0 { // a comment at the very top is about the file
			i = above
		}
		d.statements = slices.Insert(d.statements, i, header, blank)
		return i
	}
	if n := len(d.statements); n > 0 && !d.statements[n-1].isBlank() {
		d.statements = append(d.statements, blank)
	}
	d.statements = append(d.statements, header)
	return len(d.statements) - 1
}

// withComments returns where statement i starts, counting the comments right above it.
func (d *Doc) withComments(i int) int {
	for i > 0 && d.statements[i-1].isComment() {
		i--
	}
	return i
}

// Delete removes some names from a table, however they are written. Comments on lines of their own stay.
func (d *Doc) Delete(table toml.Key, doomed func(name string) bool) {
	d.statements = slices.DeleteFunc(d.statements, func(s statement) bool {
		name, ok := s.nameIn(table)
		return ok && doomed(name)
	})
}

// trailer returns what follows a statement's value: a comment if it has one, and the line end.
func trailer(text string) string {
	for i := strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n") + 1; i < len(text); i++ {
		if text[i] == '#' {
			if _, err := toml.Decode(text[:i], new(struct{})); err == nil {
				return text[len(strings.TrimRight(text[:i], " \t")):]
			}
		}
	}
	return "\n"
}
