package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/author"
	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/signing"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// PublishOptions are the arguments of Publish.
type PublishOptions struct {
	Dir string
	// Version is a version, "auto", or empty for the one that the skill declares, else auto.
	Version string
	// Remote is the git remote, or empty for the branch's own, else origin.
	Remote string
	DryRun bool
}

// Published is the outcome of Publish.
type Published struct {
	Name     string       `json:"name"`
	Version  string       `json:"version"`
	Tag      string       `json:"tag"`
	Revision string       `json:"revision"`
	Digest   store.Digest `json:"digest"`
	Remote   string       `json:"remote"`
	Previous string       `json:"previous,omitempty"`
	Bump     compare.Bump `json:"bump"`
	Reasons  []string     `json:"reasons"`
	// Already is set if this content was published before, so that there was nothing to do.
	Already bool `json:"already"`
	DryRun  bool `json:"dry_run"`
}

// publication is one skill on its way to a tag.
type publication struct {
	*Project
	checkout *author.Checkout
	self     *registry.Provider // the checkout, with the remote's tags
	pin      registry.Pin       // the skill at HEAD
	newest   *semver.Version    // of its releases so far
}

// Publish checks the committed skill in a folder, and pushes the tag that makes it a release.
func (p *Project) Publish(ctx context.Context, options PublishOptions) (*Published, error) {
	if p.options.Offline {
		return nil, fault.New(fault.Usage, "publishing needs the remote, even for a dry run").WithHint("leave out --offline, or use skillmoor validate")
	}
	pub, err := p.prepareToPublish(ctx, options)
	if err != nil {
		return nil, err
	}
	published, err := registry.Do(ctx, func() (*Published, error) { return pub.chooseVersion(options.Version) })
	if err != nil {
		return nil, err
	}
	if published.Remote, published.DryRun = pub.checkout.Remote, options.DryRun; published.Already {
		return published, nil
	}
	if err := cmp.Or(pub.checkout.CheckTagFree(ctx, published.Tag), pub.checkDependencies(ctx, published.Tag)); err != nil {
		return nil, err
	}
	if declared := pub.pin.Version; declared != "" && declared != published.Version {
		p.warn(fault.Warn("declared-version", "%s declares the version %s; the tag is what counts", pub.pin.ManifestPath, declared))
	}
	if newest := pub.newest; newest != nil && newest.GreaterThan(semver.MustParse(published.Version)) {
		p.warn(fault.Warn("not-newest", "%s is already published, so %s will be an older release", newest, published.Version))
	}
	if !pub.checkout.OnRemoteBranch(ctx) {
		if err := pub.checkHistory(ctx); err != nil {
			return nil, err
		}
		p.warn(fault.Warn("not-pushed", "this commit is on none of the branches of %s; the tag takes it there, with its history", published.Remote).WithHint("git push"))
	}
	if options.DryRun {
		return published, nil
	}
	return published, pub.checkout.Push(ctx, published.Tag)
}

func (p *Project) prepareToPublish(ctx context.Context, options PublishOptions) (*publication, error) {
	folder, err := p.openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	within, err := filepath.Rel(p.repo, folder)
	if err != nil {
		return nil, err
	}
	within = filepath.ToSlash(within)
	pub := &publication{Project: p}
	if pub.checkout, err = author.OpenCheckout(ctx, p.repo, within, options.Remote); err != nil {
		return nil, err
	}
	if p.registry, err = registry.New(registry.Options{Progress: p.options.Progress}); err != nil {
		return nil, err
	}
	pub.self = p.registry.Provider(freeName(source.FromDir(p.repo), nil), source.FromDir(p.repo))
	head := pub.self.Snapshot(pub.checkout.Head)
	if _, err := p.validate(ctx, head, within); err != nil {
		return nil, err
	}
	if err := pub.checkout.FetchReleases(ctx); err != nil {
		return nil, err
	}
	pub.self.Assume(pub.checkout.Refs(""))
	pub.pin, err = registry.Do(ctx, func() (registry.Pin, error) {
		pin, err := registry.Track{Provider: pub.self, Ref: lock.PathRef(pub.self.Name, within)}.Load(registry.Candidate{Commit: pub.checkout.Head})
		if err == nil { // a tag goes by name, so the name must mean this skill alone
			_, err = head.Find(lock.Ref{Provider: pub.self.Name, Skill: pin.Name}, ".")
		}
		if err == nil {
			err = p.checkPublishable(pin)
		}
		if fault.Is(err, fault.Ambiguous) {
			err = fault.List(err)[0].WithHint("a tag names a skill by its name alone, so rename one of them")
		}
		return pin, err
	})
	return pub, err
}

// checkHistory keeps a tag from taking a secret along. What the remote has already is not the tag's doing.
func (pub *publication) checkHistory(ctx context.Context) error {
	secrets, err := pub.checkout.UnpushedSecrets(ctx)
	if err != nil || len(secrets) == 0 {
		return err
	}
	return fault.New(fault.AuditFailed, "the tag would push commits that the remote lacks, and these files in them may hold secrets").WithDetails(text.Some(secrets, 10)...).
		WithHint("take them out of those commits, not only out of the last; or git push first, if they may be seen")
}

// warnOfSecrets tells the author what every user's audit will.
func (p *Project) warnOfSecrets(pin registry.Pin) error {
	files, err := pin.Listing()
	if err != nil {
		return err
	}
	pkg, err := pin.Snapshot.Package(pin.Path)
	if err != nil {
		return err
	}
	findings, err := audit.All(contentOf(pkg, files), nil)
	for _, f := range findings {
		if f.Rule == audit.PrivateKey || f.Rule == audit.SecretFile {
			p.warn(fault.Warn(f.Rule, "%s: %s", fault.Place(path.Join(pin.Path, f.File), f.Line), f.Message))
		}
	}
	return err
}

// checkPublishable refuses what every project would: a stale signature, or hidden text.
func (p *Project) checkPublishable(pin registry.Pin) error {
	p.manifest, p.lock = &lock.Manifest{}, &lock.Lock{}
	err := p.refusal(&policy.Policy{}, p.manifest, pin.Name, &pin)
	if err == nil {
		return p.warnOfSecrets(pin)
	} else if !isRefusal(err) {
		return err
	}
	var errs []error
	for _, failure := range fault.List(err) {
		errs, failure.Hint = append(errs, failure), "take it out, and commit"
		if failure.Code == fault.SignatureInvalid {
			failure.Hint = "run skillmoor sign again, and commit " + signing.File
		}
	}
	return errors.Join(errs...)
}

// chooseVersion settles on a version, which must be new and a large enough step.
func (pub *publication) chooseVersion(asked string) (*Published, error) {
	name := pub.pin.Name
	track := registry.Track{Provider: pub.self, Ref: lock.Ref{Provider: pub.self.Name, Skill: name}}
	candidates, err := track.Candidates(lock.Any, registry.BestFamily)
	if err != nil {
		return nil, err
	}
	releases := slices.DeleteFunc(candidates, func(c registry.Candidate) bool { return !c.Tagged })
	if len(releases) > 0 {
		pub.newest = releases[0].Version
	}
	var version *semver.Version
	if asked = cmp.Or(asked, pub.pin.Version, "auto"); asked != "auto" {
		if version, err = semver.StrictNewVersion(strings.TrimPrefix(asked, "v")); err != nil {
			return nil, fault.New(fault.Usage, "%q is not a version with three numbers", asked).WithHint("give --version 1.2.0, or --version auto")
		}
	}
	published := &Published{Name: name, Revision: pub.pin.Entry.Revision, Digest: pub.pin.Entry.Digest}
	base, changes, err := pub.compareWithBase(track, releases, version)
	if err != nil {
		return nil, err
	}
	lowest := semver.New(1, 0, 0, "", "")
	if changes != nil {
		published.Previous, published.Bump, published.Reasons = base.Version.String(), changes.Bump, changes.Reasons
		lowest = new(changes.Bump.Next(base.Version))
	}
	switch again := changes != nil && (version == nil && changes.Bump == compare.None || version != nil && version.Equal(base.Version)); {
	case again && changes.Bump == compare.None && (base.OwnTag || version == nil):
		published.Version, published.Tag, published.Revision, published.Previous, published.Already = published.Previous, base.Tag, base.Commit.String(), "", true
		return published, nil
	case again && changes.Bump != compare.None:
		return nil, fault.New(fault.WouldOverwrite, "%s %s is already published, with other content", name, version).
			WithHint("a version is never republished: use --version auto")
	case version == nil:
		version = lowest
	case changes != nil && !again && semver.New(version.Major(), version.Minor(), version.Patch(), "", "").LessThan(lowest):
		return nil, fault.New(fault.PolicyViolation, "%s is too small a step from %s for a %s change", version, base.Version, changes.Bump).
			WithDetails(changes.Reasons...).WithHint("use --version %s", lowest)
	}
	published.Version, published.Tag = version.String(), name+"-v"+version.String()
	return published, nil
}

// compareWithBase compares the skill with the release of that very version if there is
// one, and else with the newest stable one before it. The changes are nil if there is neither.
func (pub *publication) compareWithBase(track registry.Track, releases []registry.Candidate, version *semver.Version) (registry.Candidate, *compare.Changes, error) {
	for _, c := range releases {
		if same := version != nil && c.Version.Equal(version); !same && (c.Version.Prerelease() != "" || version != nil && c.Version.GreaterThan(version)) {
			continue
		}
		before, err := track.Load(c)
		if fault.Is(err, fault.NotFound) && !c.OwnTag { // the repository's tags may be older than the skill
			break
		}
		var sides [2]compare.Side
		for i, pin := range []registry.Pin{before, pub.pin} {
			if err == nil {
				sides[i], err = sideOf(pin.Offer)
			}
		}
		if err != nil {
			return c, nil, err
		}
		changes, err := compare.Sides(sides[0], sides[1])
		return c, changes, err
	}
	return registry.Candidate{}, nil, nil
}

func sideOf(offer *registry.Offer) (compare.Side, error) {
	pkg, err := offer.Snapshot.Package(offer.Path)
	if err != nil {
		return compare.Side{}, err
	}
	files, err := pkg.Listing()
	return compare.Side{Skill: offer.Skill, Files: files, Read: pkg.Read}, err
}

// checkDependencies resolves the release as a project would that has only it, and trusts
// every repository that it leads to.
func (pub *publication) checkDependencies(ctx context.Context, tag string) error {
	pub.self.Assume(pub.checkout.Refs(tag))
	empty, err := lock.ParseManifest(nil, pub.root)
	if err != nil {
		return err
	}
	pub.manifest, pub.lock = empty, &lock.Lock{}
	providers := map[string]lock.Provider{pub.self.Name: {Source: pub.self.Source}}
	for {
		m, err := empty.Edit(func(m *lock.Manifest) {
			m.Providers = maps.Clone(providers)
			m.Skills[pub.pin.Name] = lock.Request{Ref: lock.PathRef(pub.self.Name, pub.pin.Path), Rev: tag}
		})
		if err == nil {
			_, _, err = pub.relock(ctx, m)
		}
		unlisted, ok := errors.AsType[*unlistedError](err)
		if !ok {
			if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Code == fault.ResolutionFailed {
				failure.Message, failure.Hint = "nobody could install this release of "+pub.pin.Name, "publish what it needs first, or correct "+text.Arg(pub.pin.ManifestPath)+"; to start a cycle, have the unpublished skill declare its version"
			}
			return err
		}
		providers[freeName(unlisted.source, providers)] = lock.Provider{Source: unlisted.source}
	}
}
