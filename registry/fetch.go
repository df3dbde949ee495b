package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
)

// contacts bounds how many providers are fetched from at once.
var contacts = make(chan struct{}, 32)

// fetch brings what is missing into the cache.
func (p *Provider) fetch(ctx context.Context, m *missing) error {
	p.fetching.Lock()
	defer p.fetching.Unlock()
	if m.repair { // the questions are asked again before anything is fetched
		return p.repair()
	}
	contacts <- struct{}{}
	defer func() { <-contacts }()

	advance, done := func(Advance) {}, func() {}
	if progress := p.registry.progress; progress != nil {
		advance, done = progress.Start(p.Name)
	}
	p.advance.Store(&advance)
	defer done()
	if p.remote == nil {
		remote, err := gitfetch.Open(p.from, p.objects, gitfetch.Options{Advance: func(a Advance) { (*p.advance.Load())(a) }, Terminal: p.registry.terminal})
		if err != nil {
			return err
		}
		p.remote = remote
	}
	for _, step := range []func(context.Context, *missing) error{p.fetchRefs, p.fetchHistory, p.fetchCommits, p.fetchBlobs, p.fetchLarge} {
		if err := step(ctx, m); err != nil {
			return err
		}
	}
	return p.objects.Tidy()
}

func (p *Provider) repair() error {
	_, dropped, err := p.objects.Repair()
	if dropped > 0 {
		p.mu.Lock()
		clear(p.asked) // what was asked for may have counted on what is now gone
		clear(p.searched)
		p.mu.Unlock()
		p.registry.warn(fault.Warn("cache-damaged", "the cache of %s was damaged, and the damaged part was dropped", p.Name))
	}
	return err
}

func (p *Provider) fetchRefs(ctx context.Context, m *missing) error {
	if _, err := p.Refs(); !m.refs || err == nil {
		return nil
	}
	refs, err := p.remote.Refs(ctx)
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Second)
	p.mu.Lock()
	p.refs = newRefs(refs, now)
	p.mu.Unlock()
	record := cachedRefs{refs.Default, convert(refs.Branches, plumbing.Hash.String), convert(refs.Tags, plumbing.Hash.String), now}
	if err := cmp.Or(p.noteOrigin(refs.Branches[refs.Default]), refsOf(p.objects).Write(record)); err != nil {
		// This command has them, and a cache that cannot be written may still hold all else that it needs.
		p.registry.warn(fault.Warn("not-cached", "the branches and tags of %s were not kept: %v", p.Name, err))
	}
	return nil
}

// noteOrigin records where the objects come from, for cache list.
func (p *Provider) noteOrigin(commit plumbing.Hash) error {
	if _, noted := originOf(p.objects).Read(); noted {
		return nil
	}
	return originOf(p.objects).Write(origin{p.Name, p.Source.URL, commit.String(), time.Now().UTC().Truncate(time.Second)})
}

func (p *Provider) fetchHistory(ctx context.Context, m *missing) error {
	for _, query := range m.history {
		if p.wasSearched(query) {
			continue
		}
		if err := p.remote.History(ctx, query.tips, query.known); err != nil {
			return err
		}
		p.mu.Lock()
		p.searched[query.key()] = true
		p.mu.Unlock()
	}
	return nil
}

func (p *Provider) fetchCommits(ctx context.Context, m *missing) error {
	commits := slices.DeleteFunc(gitfetch.Distinct(m.commits), p.wasAsked)
	if len(commits) == 0 {
		return nil
	}
	if err := p.remote.Trees(ctx, commits); err != nil {
		return err
	}
	p.markAsked(commits)
	if !p.objects.Has(commits[0]) {
		return nil
	}
	return p.noteOrigin(commits[0])
}

func (p *Provider) fetchBlobs(ctx context.Context, m *missing) error {
	// The order stays that of the files: neighbours are often deltas of each other.
	var blobs []plumbing.Hash
	seen := make(map[plumbing.Hash]bool, len(m.blobs))
	for _, id := range m.blobs {
		if !seen[id] && !p.objects.Has(id) {
			blobs, seen[id] = append(blobs, id), true
		}
	}
	if len(blobs) > 0 {
		err := p.remote.Blobs(ctx, blobs, gitfetch.Distinct(m.blobsOf), m.budget)
		if errors.Is(err, gitfetch.ErrOverBudget) {
			return errTooBig("a skill of " + p.Name)
		} else if err != nil {
			return err
		}
	}
	p.markAsked(m.blobs)
	return nil
}

func (p *Provider) markAsked(ids []plumbing.Hash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range ids {
		p.asked[id] = true
	}
}
