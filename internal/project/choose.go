package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// choice is one skill that add was asked for.
type choice struct {
	request  lock.Request
	explicit bool            // a requirement was given, if only *
	offer    *registry.Offer // nil until it is looked up, and for a skill that is already added
	within   string          // the folder that the offer was found below
	checkout *registry.Offer // the skill as it is on disk, where a checkout is read as git
	key      string
	plugin   bool // it names a plugin, even if a skill has that name too
	newest   bool // its range is the ^newest that add wrote
}

// shelf is where a target's skills are.
type shelf struct {
	snapshot    *registry.Snapshot
	within      string
	branch, rev string
}

// shelf finds the commit, or the folder, that a target's skills are listed from.
func (ts *targets) shelf(ctx context.Context, t target, options AddOptions) (shelf, error) {
	if t.folder != "" {
		if options.Branch != "" || options.Rev != "" {
			return shelf{}, fault.New(fault.Usage, "a folder is read as it is on disk, so it has no branch or rev").
				WithHint("to read it as git, add %s", text.Arg(source.FromDir(t.folder).URL))
		}
		snapshot, within, err := ts.readFolder(t.folder)
		return shelf{snapshot: snapshot, within: within}, err
	}
	provider := ts.provider(t.provider)
	return registry.Do(ctx, func() (sh shelf, err error) {
		sh.within = t.within
		if t.browsed != "" {
			if sh.branch, sh.rev, sh.within, err = provider.Browse(t.browsed); err != nil {
				return sh, err
			}
			sh.within = cmp.Or(sh.within, ".")
			if _, followed, _ := provider.Branch(ts.providers[t.provider].Branch); sh.branch == followed {
				sh.branch = ""
			}
		}
		if options.Branch != "" || options.Rev != "" {
			sh.branch, sh.rev = options.Branch, options.Rev
		}
		if sh.rev == "" {
			sh.snapshot, _, err = provider.Branch(cmp.Or(sh.branch, ts.providers[t.provider].Branch))
			return sh, err
		}
		commit, _, err := provider.Revision(sh.rev)
		sh.snapshot = provider.Snapshot(commit)
		return sh, err
	})
}

// choose returns the skills that a target and the flags name, and those that --all passed over.
func (ts *targets) choose(ctx context.Context, t target, options AddOptions) ([]*choice, []registry.Skipped, error) {
	if t.ref.Skill != "" {
		if options.picks() {
			return nil, nil, fault.New(fault.Usage, "%s names one skill, so --all and --skill do not apply", t.text).
				WithHint("give a provider or a source in its place")
		}
		ref, err := ts.qualify(ctx, t.ref)
		return []*choice{newChoice(ref, t.text, options.Branch, options.Rev)}, nil, err
	}
	// Names need no listing, and so work for a skill that only a tag has.
	sh := shelf{within: ".", branch: options.Branch, rev: options.Rev}
	if len(options.Skills) == 0 || t.folder != "" || t.browsed != "" || t.within != "." {
		var err error
		if sh, err = ts.shelf(ctx, t, options); err != nil {
			return nil, nil, err
		}
	}
	if len(options.Plugins) > 0 && t.folder != "" {
		return nil, nil, fault.New(fault.Usage, "a plugin is added from a repository, not from a folder").WithHint("to read it as git, add %s", text.Arg(source.FromDir(t.folder).URL))
	}
	if options.picks() && !options.All {
		choices, err := registry.Each(ctx, options.Skills, func(name string) (*choice, error) { return ts.chooseNamed(t, sh, name) })
		for _, name := range options.Plugins {
			choices = append(choices, pluginChoice(t.provider, name, sh))
		}
		return choices, nil, err
	}
	var skipped []registry.Skipped
	offers, err := registry.Do(ctx, func() (offers []*registry.Offer, err error) {
		if options.All {
			offers, skipped, err = sh.all(t)
			return offers, err
		}
		return sh.only(t)
	})
	if err != nil {
		choices, err := ts.pick(ctx, t, sh, err)
		return choices, nil, err
	}
	if options.All {
		if offers, skipped, err = ts.installable(ctx, t, offers, skipped); err != nil {
			return nil, nil, err
		}
	}
	choices, err := registry.Each(ctx, offers, func(offer *registry.Offer) (*choice, error) { return ts.chooseOffer(t, sh, offer, "") })
	return choices, skipped, err
}

func newChoice(ref lock.Ref, typed, branch, rev string) *choice {
	anyVersion := strings.HasSuffix(typed, "@*") || strings.HasSuffix(typed, "@latest")
	request := lock.Request{Ref: ref, Branch: branch, Rev: rev}
	return &choice{request: request, explicit: anyVersion || request.Requirement() != lock.Any, within: "."}
}

// chooseNamed returns the skill that --skill names.
func (ts *targets) chooseNamed(t target, sh shelf, name string) (*choice, error) {
	ref, err := lock.ParseRef(name)
	if err != nil || ref.Provider != "" {
		return nil, fault.New(fault.Usage, "%q is not the name or path of a skill", name).WithHint("--list shows the skills")
	}
	ref = ref.Legal()
	if ref.Provider = t.provider; t.folder == "" && sh.within == "." {
		return newChoice(ref, name, sh.branch, sh.rev), nil
	}
	if ref.IsPath() && !strings.HasPrefix(ref.Path()+"/", sh.within+"/") {
		ref.Skill = lock.PathRef("", path.Join(sh.within, ref.Path())).Skill
	}
	offer, err := sh.snapshot.Find(ref.Bare(), sh.within)
	if err != nil {
		return nil, err
	}
	return ts.chooseOffer(t, sh, offer, ref.Range)
}

func (ts *targets) chooseOffer(t target, sh shelf, offer *registry.Offer, versions string) (*choice, error) {
	if t.folder == "" {
		ref, err := offer.Ref(t.provider)
		ref.Range = versions
		return newChoice(ref, "", sh.branch, sh.rev), err
	}
	c := &choice{offer: offer, within: sh.within}
	relative, err := filepath.Rel(sh.within, offer.Path)
	folder := filepath.Join(t.folder, relative)
	switch {
	case ts.options.Global || ts.holds(folder):
		c.request.Path = ts.label(folder)
	case t.provider != "":
		c.request.Ref, c.checkout, c.offer, c.within = lock.PathRef(t.provider, offer.Path), offer, nil, "."
	default:
		return nil, fault.New(fault.Usage, "%s is outside this project, so a teammate's clone would not have it", t.text).
			WithHint("copy it into the project and add the copy, put it in a git repository, or add it with --global")
	}
	return c, err
}

// all returns the skills for --all. Different skills with one name would want one folder,
// so they are left for the user to choose among.
func (sh shelf) all(t target) ([]*registry.Offer, []registry.Skipped, error) {
	// registry.toml is wanted next, and comes in the same round trip.
	_, notices := sh.snapshot.ReadFile(registry.NoticesFile)
	if err := sh.snapshot.Prefetch(sh.within); registry.Pending(notices) && (err == nil || registry.Pending(err)) {
		return nil, nil, errors.Join(notices, err)
	} else if err != nil {
		return nil, nil, err
	}
	catalog, err := sh.snapshot.Catalog(sh.within)
	if err != nil {
		return nil, nil, err
	}
	skipped := slices.Clone(catalog.Skipped)
	shared := map[string]bool{}
	for _, group := range catalog.Duplicates() {
		shared[group[0].Name] = true
		for _, offer := range group {
			reason := fmt.Sprintf("%d different skills are named %s; add this one with --skill %s", len(group), offer.Name, text.Arg(lock.PathRef("", offer.Path).Skill))
			skipped = append(skipped, registry.Skipped{Path: offer.Path, Code: duplicateName, Reason: reason})
		}
	}
	offers := slices.DeleteFunc(slices.Clone(catalog.Offers), func(o *registry.Offer) bool { return shared[o.Name] })
	if len(offers) == 0 {
		return nil, nil, nothingToAdd(t, skipped)
	}
	return offers, skipped, nil
}

// installable passes over the skills whose files are refused, so that they stop no other.
func (ts *targets) installable(ctx context.Context, t target, offers []*registry.Offer, skipped []registry.Skipped) ([]*registry.Offer, []registry.Skipped, error) {
	refusals, err := registry.Each(ctx, offers, func(offer *registry.Offer) (*fault.Error, error) {
		_, err := offer.Listing()
		if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.File != "" && refusal.Code != fault.LimitExceeded {
			return refusal, nil
		}
		if err == nil && t.folder == "" {
			if err = ts.refusalOf(t.provider, offer); isRefusal(err) {
				return fault.List(err)[0], nil
			}
		}
		return nil, err
	})
	var sound []*registry.Offer
	var errs []error
	for i, refusal := range refusals {
		if refusal == nil {
			sound = append(sound, offers[i])
		} else {
			errs, skipped = append(errs, refusal), append(skipped, registry.Skipped{Path: offers[i].Path, Code: "refused", Reason: refusal.Error()})
		}
	}
	if err == nil && len(sound) == 0 {
		err = errors.Join(errs...)
	}
	return sound, skipped, err
}

// refusalOf returns what keeps a skill out of the project. One with releases of its own is left to the resolution.
func (ts *targets) refusalOf(provider string, offer *registry.Offer) error {
	track := ts.trackIn(ts.providers, lock.PathRef(provider, offer.Path))
	if refs, err := track.Provider.Refs(); err != nil || refs.Releases(offer.Name) != nil {
		return err
	}
	pin, err := track.Load(registry.Candidate{Commit: offer.Snapshot.Revision})
	if err != nil {
		return unanswered(err) // the resolution reports it
	}
	return ts.refusal(ts.rules, &lock.Manifest{Providers: ts.providers}, offer.Name, &pin)
}

const duplicateName = "duplicate-name"

// only returns the skill that a target names when no flag picks any.
func (sh shelf) only(t target) ([]*registry.Offer, error) {
	if sh.within != "." || t.folder != "" {
		offer, err := sh.snapshot.Find(lock.PathRef(t.provider, sh.within), sh.within)
		if !fault.Is(err, fault.NotFound) {
			return []*registry.Offer{offer}, err
		}
	}
	catalog, err := sh.snapshot.Catalog(sh.within)
	switch {
	case err != nil:
		return nil, err
	case len(catalog.Offers) == 0:
		plugins, err := sh.snapshot.Plugins()
		if len(plugins) > 0 && t.folder == "" {
			return nil, undecided{fault.New(fault.Usage, "%s has %s, and no skills of its own", t.text, text.Count(len(plugins), "plugin")).
				WithHint("skillmoor add chooses with --plugin NAME; --list describes them")}
		} else if registry.Pending(err) {
			return nil, err
		}
		return nil, nothingToAdd(t, catalog.Skipped)
	case len(catalog.Offers) == 1:
		return catalog.Offers, nil
	}
	names := make([]string, len(catalog.Offers))
	for i, offer := range catalog.Offers {
		names[i] = offer.Name
	}
	return nil, undecided{fault.New(fault.Usage, "%s has %d skills", t.text, len(names)).WithDetails(strings.Join(text.Some(names, 30), ", ")).
		WithHint("skillmoor add chooses with --skill NAME, or takes them all with --all; --list describes them")}
}

func nothingToAdd(t target, skipped []registry.Skipped) error {
	failure := fault.New(fault.NotFound, "%s has no skill to add", t.text).WithHint("a skill is a folder with a SKILL.md")
	var lines []string
	for _, s := range skipped {
		lines = append(lines, s.Path+": "+s.Reason)
		if code := s.Failure(); code != fault.NotFound {
			failure.Code, failure.Hint = code, "the reasons are above"
		}
		if s.Code == duplicateName {
			failure.Code, failure.Hint = fault.Ambiguous, "name each by its path, with --as to give it a folder of its own"
		}
	}
	return failure.WithDetails(text.Some(lines, 20)...)
}
