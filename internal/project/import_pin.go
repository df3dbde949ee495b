package project

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Evidence is how the revision of an imported skill was found.
type Evidence string

// The kinds of evidence.
const (
	ByCommit Evidence = "recorded-commit"
	ByTree   Evidence = "recorded-tree"
	ByHash   Evidence = "recorded-hash"
	ByFiles  Evidence = "installed-files"
	// ByNothing is for a skill that was asked for, but is neither locked nor installed. It gets what its ref has now.
	ByNothing Evidence = "newest"
	ByFolder  Evidence = "own-folder"
)

// pinImports gives each skill its request and its pin, or the reason that it has none.
func (ts *targets) pinImports(ctx context.Context, skills []*incoming) error {
	if err := eachImport(ctx, skills, ts.locateImport); err != nil {
		return err
	}
	byProvider := map[string][]*incoming{}
	for _, s := range skills {
		if s.skipped == nil && s.evidence == "" {
			byProvider[s.provider] = append(byProvider[s.provider], s)
		}
	}
	if _, err := registry.Concurrently(sortedKeys(byProvider), func(name string) (struct{}, error) {
		return struct{}{}, ts.searchHistory(ctx, ts.provider(name), byProvider[name])
	}); err != nil {
		return err
	}
	return eachImport(ctx, skills, ts.pinImport)
}

// eachImport takes a step with each skill that is not skipped yet, and skips those that cannot take it.
func eachImport(ctx context.Context, skills []*incoming, step func(*incoming) error) error {
	skills = slices.DeleteFunc(slices.Clone(skills), func(s *incoming) bool { return s.skipped != nil })
	_, errs := registry.EachAlone(ctx, skills, func(s *incoming) (struct{}, error) { return struct{}{}, step(s) })
	for i, err := range errs {
		if skippable(err) {
			skills[i].skipped, errs[i] = err, nil
		} else if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Reason != "" {
			errs[i] = new(*failure).WithHint("%s; to import the others without it, add --except %s", failure.Hint, text.Arg(skills[i].Name))
		}
	}
	return cmp.Or(context.Cause(ctx), errors.Join(errs...))
}

// startOf returns the commits to look in first: the recorded one, or else where the record's ref is now.
func (ts *targets) startOf(s *incoming) ([]plumbing.Hash, error) {
	provider := ts.provider(s.provider)
	if s.Commit != "" {
		commit, _, err := provider.Revision(s.Commit)
		if fault.Is(err, fault.NotFound) {
			err = fault.New(fault.NotFound, "its recorded commit %s is on no branch or tag of %s", s.Commit, provider.Source.URL)
		}
		return []plumbing.Hash{commit}, err
	}
	refs, err := provider.Refs()
	if err != nil {
		return nil, err
	}
	if s.Ref = strings.TrimPrefix(strings.TrimPrefix(s.Ref, "refs/heads/"), "refs/tags/"); s.Ref == "HEAD" {
		s.Ref = ""
	}
	ref := cmp.Or(s.Ref, s.Near)
	if at := cmp.Or(refs.Branches[ref], refs.Tags[ref]); !at.IsZero() {
		return []plumbing.Hash{at}, nil
	}
	if lock.IsCommitID(ref) {
		if commit, _, err := provider.Revision(ref); !fault.Is(err, fault.NotFound) {
			return []plumbing.Hash{commit}, err
		}
	}
	if s.Range != "" {
		for _, release := range slices.Concat(refs.Releases(skill.LegalName(s.Name)), refs.Releases("")) {
			if lock.Requirement(s.Range).Allows(release.Version.String()) {
				return []plumbing.Hash{release.Commit}, nil
			}
		}
	}
	if asked := cmp.Or(s.Range, s.Ref); asked != "" && s.Tree+s.Hash == "" && len(s.folders) == 0 { // nothing else says what it should be
		return nil, fault.New(fault.NotFound, "%s has no branch, tag or commit %s", provider.Source.URL, asked)
	}
	tip, _, err := provider.Branch(ts.providers[s.provider].Branch)
	if err != nil {
		return nil, err
	}
	return []plumbing.Hash{tip.Revision}, nil
}

// locateImport finds a skill's folder in its source, and its commit where that takes no search.
func (ts *targets) locateImport(s *incoming) error {
	sh, err := ts.shelfFor(s)
	if err != nil {
		return err
	}
	if s.Path == "" || s.Local {
		offer, err := sh.findImport(s)
		if err != nil {
			return err
		}
		if s.Local {
			return ts.takeFolder(s, sh, offer)
		}
		s.Path, s.byName = offer.Path, true
	}
	switch {
	case s.Commit != "":
		s.Commit, s.evidence = sh.snapshot.Revision.String(), ByCommit
	case s.Tree+s.Hash == "" && len(s.folders) == 0:
		s.Commit, s.evidence = sh.snapshot.Revision.String(), ByNothing
	}
	return nil
}

// findImport takes a place that is itself a skill for the one meant, unless it holds one of that name.
func (sh shelf) findImport(s *incoming) (*registry.Offer, error) {
	ref := lock.Ref{Provider: s.provider, Skill: s.Name}
	if s.Path != "" {
		ref = lock.PathRef(s.provider, path.Join(sh.within, s.Path))
	}
	offer, err := sh.snapshot.Find(ref, sh.within)
	if fault.Is(err, fault.NotFound) {
		if itself, itselfErr := sh.snapshot.Find(lock.PathRef(s.provider, sh.within), sh.within); !fault.Is(itselfErr, fault.NotFound) {
			return itself, itselfErr
		}
	}
	return offer, err
}

func (ts *targets) takeFolder(s *incoming, sh shelf, offer *registry.Offer) error {
	c, err := ts.chooseOffer(target{text: s.Source, folder: s.Source}, sh, offer, "")
	if err != nil {
		return err
	}
	if folder := ts.manifest.PathOf(c.request); slices.Contains(s.folders, folder) {
		return fault.New(fault.Usage, "it was written in %s, where skillmoor keeps only copies; move it to a folder such as team/%s, and add that", ts.label(filepath.Dir(folder)), s.Name)
	}
	s.request, s.evidence = c.request, ByFolder
	return nil
}

// pinImport pins a skill at its commit, and asks for it as the other tool did, so that update moves it as far as that would.
func (ts *targets) pinImport(s *incoming) error {
	if s.Local {
		return nil
	}
	commit := plumbing.NewHash(s.Commit)
	offer, err := ts.provider(s.provider).Snapshot(commit).Find(lock.PathRef(s.provider, s.Path), ".")
	if err != nil {
		return err
	}
	if s.request.Ref, err = offer.Ref(s.provider); err != nil {
		return err
	}
	track := ts.trackIn(ts.providers, s.request.Ref)
	candidate, err := s.requestFor(track, commit)
	if err != nil {
		return err
	}
	pin, err := track.Load(candidate)
	if err != nil {
		return err
	} else if pin.Notice.Status == registry.Quarantined {
		return fault.New(fault.PolicyViolation, "that version is %s", pin.Notice)
	}
	if err := ts.refusal(ts.rules, &lock.Manifest{Providers: ts.providers}, s.Name, &pin); err != nil {
		return err
	}
	s.entry = pin.Entry
	s.entry.Requirement = s.request.Requirement()
	if len(pin.Dependencies) > 0 { // an entry that the lock lacks has the resolution read them from the skill's files
		s.entry.Dependencies = map[string]lock.Requirement{"": lock.Any}
	}
	if s.Tool != importer.Copilot {
		return nil
	}
	return s.restrain(pin)
}

// requestFor completes the request, and returns the commit as the candidate that answers it.
func (s *incoming) requestFor(track registry.Track, commit plumbing.Hash) (registry.Candidate, error) {
	refs, err := track.Provider.Refs()
	if err != nil {
		return registry.Candidate{}, err
	}
	s.request.Ref.Range, s.request.Branch, s.request.Rev = "", "", ""
	for _, release := range slices.Concat(refs.Releases(skill.LegalName(s.Name)), refs.Releases("")) {
		// Where the newest release was taken, the next compatible one is what it would move to.
		if versions := cmp.Or(s.Range, "^"+release.Version.String()); release.Commit == commit && (s.Range != "" || release.Tag == s.Near) && lock.Requirement(versions).Allows(release.Version.String()) {
			s.request.Ref.Range = versions
			return track.At(commit, release.Tag, "")
		}
	}
	if refs.Tags[s.Ref] == commit {
		s.request.Rev = s.Ref
		return track.At(commit, s.Ref, "")
	}
	followed := cmp.Or(track.Followed, refs.Default)
	branch := cmp.Or(s.Ref, followed)
	on, err := track.Provider.OnBranch(commit, branch)
	if err != nil || !on {
		s.request.Rev = commit.String()
		candidate, atErr := track.At(commit, "", "")
		return candidate, errors.Join(err, atErr)
	}
	if branch != followed {
		s.request.Branch = branch
	}
	return registry.Candidate{Commit: commit, Branch: branch}, nil
}

// restrain keeps a skill that has something to run out of the agent folders, until someone has looked at it.
func (s *incoming) restrain(pin registry.Pin) error {
	pkg, err := pin.Snapshot.Package(pin.Path)
	if err != nil {
		return err
	}
	files, filesErr := pkg.Listing()
	instructions, err := pkg.Read(skill.Markdown)
	runs, shell := importer.Scripts(files, string(instructions))
	s.request.Inactive = runs || slices.ContainsFunc(pin.Entry.Permissions, func(item string) bool { return strings.HasPrefix(item, "autorun:") })
	s.request.Grant.Shell = shell
	return errors.Join(filesErr, err)
}
