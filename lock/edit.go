package lock

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// Edit returns a copy of the manifest after change has altered the copy's fields. Only the
// lines of altered entries are rewritten, so comments and order stay.
func (m *Manifest) Edit(change func(*Manifest)) (*Manifest, error) {
	want := &Manifest{Agents: slices.Clone(m.Agents), Providers: maps.Clone(m.Providers), Skills: maps.Clone(m.Skills)}
	want.Policy.Approved = map[string][]store.Digest{}
	maps.Copy(want.Policy.Approved, m.Policy.Approved)
	change(want)
	before, after := m.written(), want.written()
	if after.equal(before) {
		return m, nil
	}

	doc := tomldoc.Parse(text.Decode(m.saved))
	for i, table := range manifestTables {
		key, changed := strings.Split(table, "."), maps.Clone(after[table])
		maps.DeleteFunc(changed, func(name, value string) bool { return value == before[table][name] })
		doc.Delete(key, func(name string) bool { return before[table][name] != "" && after[table][name] == "" })
		doc.Set(key, changed, manifestTables[i+1:]...)
	}

	// The edit was made on text, so only parsing it again proves it right.
	edited, err := ParseManifest(text.SavedLike(m.saved, doc.String()), m.dir)
	if err != nil || !edited.written().equal(after) {
		return nil, fault.New(fault.ProjectInvalid, "the file is laid out in a way that skillmoor cannot edit").At(ManifestFile, 0).
			WithHint("give [install], [providers], [skills] and [policy.approved] each a header line, or make this change by hand and run skillmoor install")
	}
	return edited, nil
}

var manifestTables = []string{"install", "providers", "skills", "policy.approved"}

// tables is a manifest as skillmoor would write it: TOML values by table and name.
type tables map[string]map[string]string

func (t tables) equal(other tables) bool { return maps.EqualFunc(t, other, maps.Equal) }

func (m *Manifest) written() tables {
	t := tables{"install": {}, "providers": {}, "skills": {}, "policy.approved": {}}
	if m.Agents != nil {
		t["install"]["agents"] = tomldoc.Strings(m.Agents)
	}
	for name, provider := range m.Providers {
		t["providers"][name] = provider.written()
	}
	for key, request := range m.Skills {
		t["skills"][key] = request.written()
	}
	for name, digests := range m.Policy.Approved {
		var list []string
		for _, digest := range digests {
			list = append(list, string(digest))
		}
		t["policy.approved"][name] = tomldoc.Strings(list)
	}
	return t
}

func (p Provider) written() string {
	if p.Branch == "" && p.Layer == 0 {
		return tomldoc.String(p.Source.URL)
	}
	var f tomldoc.Fields
	f.Text("git", p.Source.URL)
	f.Text("branch", p.Branch)
	if p.Layer != 0 {
		f.Raw("layer", strconv.Itoa(int(p.Layer)))
	}
	return f.Inline()
}

func (r Request) written() string {
	var f tomldoc.Fields
	f.Text("ref", r.Ref.String())
	f.Text("path", r.Path)
	f.Text("branch", r.Branch)
	f.Text("rev", r.Rev)
	if r.Agents != nil {
		f.Raw("agents", tomldoc.Strings(r.Agents))
	}
	if r.Inactive {
		f.Raw("active", "false")
	}
	var plugins []string
	for _, plugin := range r.Plugins {
		plugins = append(plugins, plugin.String())
	}
	f.List("plugins", plugins)
	var grant tomldoc.Fields
	grant.List("filesystem_read", r.Grant.Read)
	grant.List("filesystem_write", r.Grant.Write)
	grant.List("network", r.Grant.Network)
	grant.List("shell", r.Grant.Shell)
	if len(grant) > 0 {
		f.Raw("grant", grant.Inline())
	}
	if len(f) == 1 && r.Path == "" {
		return tomldoc.String(r.Ref.String())
	}
	return f.Inline()
}
