package project

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Details is all that is known of one skill.
type Details struct {
	Ref          string       `json:"ref"`
	Provider     string       `json:"provider"`
	Name         string       `json:"name"`
	Kind         skill.Kind   `json:"kind"`
	Description  string       `json:"description"`
	Source       string       `json:"source"`
	SourceRef    string       `json:"source_ref"`
	Path         string       `json:"path"`
	Tag          string       `json:"tag,omitempty"`
	Branch       string       `json:"branch,omitempty"`
	Revision     string       `json:"revision"`
	Version      string       `json:"version"`
	Digest       store.Digest `json:"digest"`
	Signer       string       `json:"signer,omitempty"`
	Locked       bool         `json:"locked"`
	ManifestPath string       `json:"manifest_path"`

	License       string              `json:"license"`
	Tags          []string            `json:"tags"`
	Domains       []string            `json:"domains"`
	Capabilities  []string            `json:"capabilities"`
	Dependencies  map[string]string   `json:"dependencies"`
	Permissions   []string            `json:"permissions"`
	Executables   []string            `json:"executables"`
	Files         []string            `json:"files"`
	Compatibility skill.Compatibility `json:"compatibility"`
	RequiredTools []string            `json:"required_tools"`
	Inputs        skill.Inputs        `json:"inputs"`
	Outputs       skill.Outputs       `json:"outputs"`
}

// Info is Details, and how the skill stands in the project if it is locked.
type Info struct {
	Details
	Requirement lock.Requirement `json:"requirement,omitempty"`
	State       State            `json:"state,omitempty"`
	Folders     []string         `json:"folders"`
}

// Fetched is Details, and where the skill's files can be read.
type Fetched struct {
	Details
	LocalDir          string `json:"local_dir"`
	LocalManifestPath string `json:"local_manifest_path"`
	LocalEntryPath    string `json:"local_entry_path"`
	// IsCached is always true of a skill that was fetched. CacheHit says that it already was.
	IsCached bool `json:"is_cached"`
	CacheHit bool `json:"cache_hit"`
}

// Info describes a skill of the project, or of one of its providers.
func (p *Project) Info(ctx context.Context, name string) (*Info, error) {
	f, err := p.find(ctx, name)
	if err != nil {
		return nil, err
	}
	info := &Info{Details: f.details()}
	if !f.locked {
		return info, nil
	}
	listed, err := p.list(ctx, among([]string{f.key}))
	if err != nil {
		return nil, err
	}
	entry := listed.Skills[0]
	info.Requirement, info.State, info.Folders = entry.Requirement, entry.State, entry.Folders
	return info, nil
}

// Fetch caches a skill, at its locked revision if it has one, and returns read-only paths to it.
func (p *Project) Fetch(ctx context.Context, name string) (*Fetched, error) {
	f, err := p.find(ctx, name)
	if err != nil {
		return nil, err
	}
	if notice := f.notice(); notice.Status == registry.Quarantined {
		return nil, fault.New(fault.PolicyViolation, "%s %s is %s", f.key, f.entry.Label(), notice).WithHint("skillmoor resolve %s shows its other versions", text.Arg(f.entry.Ref.String()))
	}
	rules, err := p.policySoFar(ctx, p.manifest)
	if err != nil {
		return nil, err
	}
	return registry.Do(ctx, func() (*Fetched, error) {
		if err := p.admitFound(rules, f, f.notice()); err != nil {
			return nil, err
		}
		dir, err := p.registry.Checkout(f.pkg)
		if err != nil {
			return nil, err
		}
		fetched := &Fetched{Details: f.details(), LocalDir: dir, IsCached: true, CacheHit: f.provider == nil || !f.provider.Fetched()}
		if f.offer.Entry != "" {
			fetched.LocalEntryPath = filepath.Join(dir, f.offer.Entry)
		}
		switch manifest := f.offer.ManifestPath; {
		case path.Dir(manifest) != f.offer.Path: // a CANarchy manifest may be anywhere
			fetched.LocalManifestPath, err = p.registry.CheckoutFile(f.offer.Snapshot, manifest)
		case skill.IsMarkdown(path.Base(manifest)):
			fetched.LocalManifestPath = filepath.Join(dir, skill.Markdown)
		default:
			fetched.LocalManifestPath = filepath.Join(dir, path.Base(manifest))
		}
		return fetched, err
	})
}

func (f *found) details() Details {
	entry, s := f.entry, f.offer.Skill
	d := Details{
		Ref: entry.Ref.String(), Provider: entry.Ref.Provider, Name: f.key, Kind: s.Kind, Description: s.Description,
		Source: entry.Source, SourceRef: cmp.Or(entry.Source, entry.Path), Path: entry.Path, Tag: entry.Tag, Branch: entry.Branch,
		Revision: entry.Revision, Version: cmp.Or(entry.Version, s.Version), Digest: f.Digest, Signer: entry.Signer, Locked: f.locked, ManifestPath: f.offer.ManifestPath,
		License: s.License, Tags: s.Tags, Domains: s.Domains, Capabilities: s.Capabilities,
		Permissions: f.claims.Permissions, Executables: f.Executables,
		Compatibility: s.Compatibility, RequiredTools: s.Compatibility.RequiredTools, Inputs: s.Inputs, Outputs: s.Outputs,
	}
	d.Dependencies = map[string]string{}
	for name, dependency := range s.Dependencies {
		d.Dependencies[name] = dependency.String()
	}
	for _, file := range f.files {
		d.Files = append(d.Files, file.Path)
	}
	return d
}
