package library

import (
	"cmp"
	"context"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Record is all that is known of one version of a package.
type Record struct {
	project.Details
	registry.Notice
	Trust      lock.Trust       `json:"trust"`
	Invocation skill.Invocation `json:"invocation"`
	Provenance Provenance       `json:"provenance"`
	// Serving is how MCP carries it. Only a locked package has one.
	*Serving
}

// Record describes a package: the locked one if that is what the ref asks for, and else the best that it allows.
func (r *Reader) Record(ctx context.Context, ref string) (*Record, error) {
	pkg, err := r.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	settings, err := pkg.Read(ctx, skill.CodexSettings, skill.MaxManifest)
	if err != nil {
		return nil, err
	}
	record := &Record{
		Details: pkg.Details, Notice: pkg.Notice, Trust: pkg.Trust,
		Invocation: pkg.Skill.Invocation(settings), Provenance: ProvenanceOf(pkg),
	}
	if pkg.Locked && pkg.Notice.Status != registry.Quarantined {
		record.Serving, err = (&Served{pkg}).Serving(ctx)
	}
	return record, err
}

// Agent is Record for a package that must be an agent.
func (r *Reader) Agent(ctx context.Context, ref string) (*Record, error) {
	record, err := r.Record(ctx, ref)
	if err == nil && record.Kind != skill.KindAgent {
		return nil, fault.New(fault.NotFound, "%s is not an agent: its kind is %s", ref, record.Kind).WithHint("ask for it as a skill")
	}
	return record, err
}

// find returns a locked package from what is at hand, and looks for any other as info does.
func (r *Reader) find(ctx context.Context, ref string) (*project.Package, error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	if pin, locked := s.Pin(ref); locked {
		if pkg, err := s.Open(ctx, pin); r.options.Offline || !fault.Is(err, fault.CacheMiss) {
			return pkg, err
		}
	}
	return operate(r, "fetch "+text.Arg(ref), func(p *project.Project) (*project.Package, error) { return p.Package(ctx, ref) })
}

// Provenance is where a package's bytes come from. It is what an agent records of a skill it used.
type Provenance struct {
	Ref      string       `json:"ref"`
	Source   string       `json:"source,omitempty"`
	Path     string       `json:"path"`
	Version  string       `json:"version,omitempty"`
	Revision string       `json:"revision,omitempty"`
	Digest   store.Digest `json:"digest,omitempty"`
}

// ProvenanceOf returns a package's.
func ProvenanceOf(pkg *project.Package) Provenance {
	return Provenance{cmp.Or(pkg.Ref, pkg.Name), pkg.Source, pkg.Path, pkg.Version, pkg.Revision, pkg.Digest}
}

// AtVersion returns a ref with a version or range, if one is given, in place of its own.
func AtVersion(ref, version string) string {
	if version == "" {
		return ref
	}
	if at := strings.LastIndex(ref, "@"); at >= 0 && !strings.Contains(ref[at:], "/") {
		ref = ref[:at]
	}
	return ref + "@" + version
}

// Resolve is the command of that name.
func (r *Reader) Resolve(ctx context.Context, ref string) (*project.Resolved, error) {
	return operate(r, "resolve "+text.Arg(ref), func(p *project.Project) (*project.Resolved, error) { return p.Resolve(ctx, ref) })
}

// Diff is the command of that name.
func (r *Reader) Diff(ctx context.Context, from, to string) (*project.Differences, error) {
	command := strings.TrimSuffix("diff "+text.Arg(from)+" "+text.Arg(to), " ''")
	return operate(r, command, func(p *project.Project) (*project.Differences, error) { return p.Diff(ctx, from, to) })
}
