package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// This file turns what other tools recorded into single skills, each with a provider or a folder.

// findInCheckout takes a checkout of Awesome Copilot for the repository that it was cloned
// from, at its commit. Nothing is fetched.
func (ts *targets) findInCheckout(ctx context.Context, dir string) (*importer.Found, error) {
	folder, err := ts.workingCopy(dir)
	if err != nil {
		return nil, err
	}
	root, git := nearest(folder, ".git"), gitcmd.In(folder)
	commit, err := git.Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil || root == "" || root == ts.repo {
		return nil, fault.New(fault.Usage, "%s is not a git checkout of its own, so its upstream commit is unknown", dir).WithHint("clone the repository, rather than downloading an archive of it")
	}
	origin, _ := git.Line(ctx, "config", "--get", "remote.origin.url")
	src, err := source.Parse(origin, root)
	if err != nil || src.Scheme == source.Path {
		src = source.FromDir(cmp.Or(src.Dir, root))
	}
	within, _ := filepath.Rel(root, folder)
	if _, err := os.Stat(filepath.Join(folder, "skills")); err == nil && within == "." {
		within = "skills"
	}
	if pushed, _ := git.Line(ctx, "for-each-ref", "--contains", commit, "refs/remotes/origin", "refs/tags"); origin != "" && pushed == "" {
		return nil, fault.New(fault.Usage, "%s is at a commit that its origin does not have, so nobody else could install it", dir).WithHint("push it, or check out one of origin's")
	}
	if changes, _ := git.Line(ctx, "status", "--porcelain", "--", filepath.Join(root, within)); changes != "" {
		ts.warn(fault.Warn("uncommitted", "%s has changes that are not committed, and those are not imported", dir))
	}
	s := importer.Skill{Tool: importer.Copilot, Source: src.URL, Within: filepath.ToSlash(within), Commit: commit, Ref: commit}
	branch, _ := git.Line(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	if usual, err := git.Line(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"); branch != "" && (err != nil || usual == "origin/"+branch) {
		s.Ref = "" // so it is on the branch that the provider follows
	}
	src.HadSecret, src.Login = false, nil
	name, err := ts.register(src)
	if err != nil {
		return nil, err
	}
	branch = cmp.Or(ts.providers[name].Branch, branch, "HEAD")
	ts.provider(name).ReadFrom(root)
	ts.provider(name).Assume(gitfetch.Refs{Default: branch, Branches: map[string]plumbing.Hash{branch: plumbing.NewHash(commit)}})
	return &importer.Found{Skills: []importer.Skill{s}}, nil
}

// gatherImports returns one incoming for each skill. The first record of a name counts.
func (ts *targets) gatherImports(ctx context.Context, records []importer.Skill, installed map[string][]string, options ImportOptions) ([]*incoming, error) {
	chosen := func(s *incoming) bool {
		return s.Name == "" || (options.Only == nil || slices.Contains(options.Only, s.Name)) && !slices.Contains(options.Except, s.Name)
	}
	var listed []*incoming
	met := map[string]bool{}
	for _, record := range records {
		met[record.Name] = true
		if s := (&incoming{Skill: record}); chosen(s) {
			s.skipped, listed = ts.placeImport(s), append(listed, s)
		}
	}
	groups, errs := registry.EachAlone(ctx, listed, func(s *incoming) ([]*incoming, error) {
		if s.Name == "" && s.skipped == nil {
			return ts.expand(s, installed)
		}
		return []*incoming{s}, nil
	})
	for i, err := range errs {
		if skippable(err) {
			listed[i].skipped, groups[i], errs[i] = err, listed[i:i+1], nil
		}
	}
	err := cmp.Or(context.Cause(ctx), errors.Join(errs...))
	for _, s := range slices.Concat(groups...) {
		met[s.Name] = true
	}
	var skills []*incoming
	seen := map[string]*incoming{}
	for _, s := range slices.DeleteFunc(slices.Concat(groups...), func(s *incoming) bool { return !chosen(s) }) {
		_, asked := ts.manifest.Skills[s.Name]
		switch first := seen[lock.FolderKey(s.Name)]; {
		case s.skipped != nil:
		case first != nil && first.provider == s.provider:
			if first.Commit == "" && s.Commit != "" && first.skipped == nil { // the surer record counts
				first.Skill = s.Skill
			}
			continue
		case first != nil:
			s.skipped = errors.New("a skill of that name comes from " + first.Source + " too")
		case asked || ts.lock.Skills[s.Name].Path != "":
			s.skipped = errAlready
		case !lock.ValidKey(s.Name):
			s.skipped = errors.New("that cannot be the name of a skill's folder")
		}
		s.folders, seen[lock.FolderKey(s.Name)] = installed[s.Name], cmp.Or(seen[lock.FolderKey(s.Name)], s)
		skills = append(skills, s)
	}
	for _, name := range slices.Concat(options.Only, options.Except) {
		if !met[name] && err == nil {
			err = fault.New(fault.NotFound, "there is no skill named %s to import", name).WithHint("skillmoor import --dry-run lists them")
		}
	}
	return skills, err
}

// skippable reports whether an error is about one skill for good. One that may pass, or that a
// login would mend, stops the import instead: it must not quietly leave half a team's skills behind.
func skippable(err error) bool {
	if err == nil || registry.Pending(err) {
		return false
	}
	return fault.Is(err, fault.NotFound, fault.ProviderNotFound, fault.Ambiguous, fault.ManifestInvalid, fault.LimitExceeded, fault.Usage) || isRefusal(err) ||
		fault.List(err)[0].File != ""
}

// placeImport gives a record its provider, or the real path of its folder.
func (ts *targets) placeImport(s *incoming) (err error) {
	if s.Path != "" && !fs.ValidPath(s.Path) || s.Within != "" && !fs.ValidPath(s.Within) {
		return errors.New("its path leads out of its repository")
	}
	if !s.Local {
		src, err := source.Parse(s.Source, ts.root)
		if src.Scheme == source.Path {
			src = ts.localRepository(src.Dir)
		}
		if err == nil {
			err = ts.rules.CheckSource(src)
		}
		if err == nil {
			s.Within = cmp.Or(s.Within, src.Within)
			src.Within, src.Browsed = "", ""
			s.provider, err = ts.register(src)
		}
		return err
	}
	folder := filepath.FromSlash(s.Source)
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(cmp.Or(ts.home, ts.root), folder)
	}
	if folder, err = existingFolder(source.Source{URL: source.Redact(s.Source), Dir: folder}); err != nil {
		return err
	} else if s.Source = folder; !ts.options.Global && !ts.holds(folder) {
		return errors.New("its folder, " + folder + ", is outside this repository; copy it in, and add that")
	}
	return nil
}

// shelfFor returns what a record's source holds: at its commit, or else at its ref.
func (ts *targets) shelfFor(s *incoming) (sh shelf, err error) {
	if s.Local {
		sh.snapshot, sh.within, err = ts.readFolder(s.Source)
		return sh, err
	}
	tips, err := ts.startOf(s)
	if err != nil {
		return sh, err
	}
	return shelf{snapshot: ts.provider(s.provider).Snapshot(tips[0]), within: cmp.Or(s.Within, ".")}, nil
}

// expand lists the skills of a record that names none. Where some of them are installed, it is those.
func (ts *targets) expand(s *incoming, installed map[string][]string) ([]*incoming, error) {
	sh, err := ts.shelfFor(s)
	if err != nil {
		return nil, err
	}
	offers, skipped, err := sh.all(target{text: s.Source})
	if err != nil {
		return nil, err
	}
	offers = slices.DeleteFunc(offers, func(o *registry.Offer) bool { return slices.Contains(s.Except, o.Name) })
	isInstalled := func(o *registry.Offer) bool { return installed[o.Name] != nil }
	some := s.Tool != importer.Copilot && slices.ContainsFunc(offers, isInstalled)
	var members []*incoming
	for _, offer := range offers {
		member := *s
		if member.Name, member.Path = offer.Name, offer.Path; s.Local {
			member.Path = ""
		}
		if !some || isInstalled(offer) {
			members = append(members, &member)
		}
	}
	for _, left := range skipped {
		member := *s
		if member.Name, member.skipped = skill.NameOfFolder(left.Path), errors.New(left.Reason); !left.Named() && (!some || installed[member.Name] != nil) {
			members = append(members, &member)
		}
	}
	return members, nil
}
