package project

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/author"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// MarkOptions are the arguments of Mark.
type MarkOptions struct {
	// Release is NAME or NAME@RANGE.
	Release                     string
	Status                      registry.Status
	Digest, Reason, Replacement string
	Undo, DryRun                bool
}

// Marked is the outcome of Mark.
type Marked struct {
	File     string       `json:"file"`
	Skill    string       `json:"skill"`
	Versions string       `json:"versions,omitempty"`
	Digest   store.Digest `json:"digest,omitempty"`
	// Covers are the tagged versions that the rule covers.
	Covers []string        `json:"covers"`
	Status registry.Status `json:"status"`
	Undone bool            `json:"undone"`
	DryRun bool            `json:"dry_run"`
}

// Mark deprecates, yanks or quarantines releases, in the registry.toml of the repository
// around the working directory. It commits nothing.
func (p *Project) Mark(ctx context.Context, options MarkOptions) (*Marked, error) {
	if _, err := p.openFolder("."); err != nil {
		return nil, err
	}
	ref, err := lock.ParseRef(options.Release)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err).WithHint("name releases as NAME@RANGE")
	}
	if options.Status == registry.Yanked && options.Digest == "" && !strings.Contains(options.Release, "@") {
		return nil, fault.New(fault.Usage, "which releases of %s?", ref.Skill).WithHint("give %s@1.2.0, a range, --digest, or %s for every release, future ones too", ref.Skill, text.Arg(ref.Skill+"@*"))
	}
	rule := registry.Rule{
		Skill: ref.Legal().Skill, Versions: ref.Range, Digest: store.Digest(options.Digest),
		Notice: registry.Notice{Status: options.Status, Reason: options.Reason, Replacement: options.Replacement},
	}
	marked := &Marked{File: p.typed(filepath.Join(p.root, registry.NoticesFile)), Digest: rule.Digest, Versions: rule.Versions, Status: rule.Status, Undone: options.Undo, DryRun: options.DryRun}
	if !options.Undo {
		if rule.Skill, marked.Covers, err = p.releasesUnder(ctx, rule); err != nil {
			return nil, err
		}
	}
	old, err := p.readFile(registry.NoticesFile)
	if err != nil {
		return nil, err
	}
	edited, err := author.Mark(old, rule, options.Undo)
	if err != nil {
		return nil, err
	}
	if marked.Skill = rule.Skill; options.DryRun {
		return marked, nil
	}
	p.onDisk = map[string][]byte{registry.NoticesFile: old}
	return marked, p.writeProjectFile(&transaction{}, registry.NoticesFile, edited, precious)
}

// releasesUnder returns the name of a rule's skill, and the tagged versions that the rule
// covers. A typo would withdraw nothing and say nothing, so the skill, and any
// replacement, must be here or tagged.
func (p *Project) releasesUnder(ctx context.Context, rule registry.Rule) (string, []string, error) {
	tags, _ := gitcmd.In(p.root).Line(ctx, "tag", "--list") // without git, the folders still tell
	byName := map[string][]string{}
	for _, tag := range strings.Fields(tags) {
		if name, version := registry.ParseTag(tag); version != nil {
			byName[name] = append(byName[name], version.String())
		}
	}
	snapshot, _, err := registry.Folder(p.root, p.root)
	if err != nil {
		return "", nil, err
	}
	nameOf := func(name string) (string, error) {
		if byName[name] != nil {
			return name, nil
		}
		offer, err := snapshot.Find(lock.Ref{Skill: name}, ".")
		if err != nil {
			return "", err
		}
		// Any of its names will do, but a path does not follow it through its tags.
		if _, err := snapshot.Find(lock.Ref{Skill: offer.Name}, "."); err == nil {
			name = offer.Name
		}
		return name, nil
	}
	name, err := nameOf(rule.Skill)
	if err == nil && rule.Replacement != "" {
		_, err = nameOf(rule.Replacement)
	}
	if err != nil {
		return "", nil, err
	}
	versions := byName[name]
	if versions == nil {
		versions = byName[""]
	}
	covered := slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return !rule.Covers(version, "") })
	if len(covered) == 0 && len(versions) > 0 && rule.Digest == "" {
		p.warn(fault.Warn("covers-nothing", "none of the tags here gives %s a version in %s", name, rule.Versions).WithHint("its versions are %s", strings.Join(text.Some(versions, 10), ", ")))
	}
	return name, covered, nil
}
