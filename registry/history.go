package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// historyQuery asks for the commits that lead to tips but not to known.
type historyQuery struct{ tips, known []plumbing.Hash }

func (q historyQuery) key() string { return fmt.Sprint(q.tips, q.known) }

func (p *Provider) wasSearched(q historyQuery) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.searched[q.key()]
}

// Reaches reports whether one of the provider's branches or tags leads to the commit.
// That a server hands out a commit proves nothing: forges serve those of every fork and
// pull request. The branch that it probably is on is tried first.
func (p *Provider) Reaches(commit plumbing.Hash, likelyBranch string) (bool, error) {
	refs, err := p.Refs()
	if err != nil {
		return false, err
	}
	if slices.Contains(refs.Tips(), commit) {
		return true, nil
	}
	if found, err := p.OnBranch(commit, likelyBranch); found || err != nil {
		return found, err
	}
	return p.Descends(refs.Tips(), commit)
}

// OnBranch reports whether a branch of that name leads to the commit.
func (p *Provider) OnBranch(commit plumbing.Hash, branch string) (bool, error) {
	refs, err := p.Refs()
	if err != nil {
		return false, err
	}
	tip, exists := refs.Branches[branch]
	if !exists {
		return false, nil
	}
	return p.Descends([]plumbing.Hash{tip}, commit)
}

// Descends reports whether one of tips is the commit or has it as an ancestor.
func (p *Provider) Descends(tips []plumbing.Hash, commit plumbing.Hash) (bool, error) {
	found := false
	err := p.walkHistory(historyQuery{tips, []plumbing.Hash{commit}}, func(id plumbing.Hash) bool {
		found = id == commit
		return found
	})
	return found, err
}

// walkHistory visits the commits that lead to the query's tips, until visit returns true.
// Each step follows a parent named by a commit whose hash was checked, so what is visited
// is proven to be an ancestor.
func (p *Provider) walkHistory(query historyQuery, visit func(plumbing.Hash) bool) error {
	complete, searched := true, p.wasSearched(query)
	seen := map[plumbing.Hash]bool{}
	for queue := slices.Clone(query.tips); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		if visit(id) {
			return nil
		}
		commit, err := p.commit(id)
		if errors.Is(err, store.ErrAbsent) {
			complete = false
		} else if err != nil {
			return err
		}
		queue = append(queue, commit.Parents...)
	}
	if complete || searched {
		return nil
	}
	return p.await(&missing{history: []historyQuery{query}}, "the history")
}

// commit reads a commit from the cache, or returns store.ErrAbsent.
func (p *Provider) commit(id plumbing.Hash) (gitfetch.Commit, error) {
	data, err := p.readObject(plumbing.CommitObject, id)
	if err != nil {
		return gitfetch.Commit{}, err
	}
	commit, err := gitfetch.ParseCommit(data)
	if err != nil {
		return commit, fault.New(fault.FetchFailed, "commit %s of %s is malformed", id, p.Name)
	}
	return commit, nil
}

// readObject reads a commit or tree from the cache, or returns store.ErrAbsent.
func (p *Provider) readObject(kind plumbing.ObjectType, id plumbing.Hash) ([]byte, error) {
	const most = 64 << 20 // more than a tree of a million entries
	if size, _ := p.objects.SizeOf(kind, id); size > most {
		return nil, fault.New(fault.LimitExceeded, "%s %s of %s is larger than the limit of 64 MiB", kind, id, p.Name)
	}
	data, err := p.objects.Read(kind, id)
	return data, p.repairing(err)
}

// Revision returns the commit that rev names: a tag, or a commit id or the start of one.
// The commit must be on one of the provider's branches or tags.
func (p *Provider) Revision(rev string) (commit plumbing.Hash, tag string, err error) {
	// A full id is taken at its word offline, and is never read as a tag, which could pose as one.
	if plumbing.IsHash(rev) {
		commit = plumbing.NewHash(rev)
		if p.registry.network == Offline {
			return commit, "", nil
		}
	}
	refs, err := p.Refs()
	if err != nil {
		return commit, "", err
	}
	if tagged, ok := refs.Tags[rev]; ok && commit.IsZero() {
		return tagged, rev, nil
	}
	var matches []plumbing.Hash
	if !commit.IsZero() {
		if found, err := p.Reaches(commit, refs.Default); found || err != nil {
			return commit, "", err
		}
	} else if lock.IsCommitID(rev) {
		err = p.walkHistory(historyQuery{tips: refs.Tips()}, func(id plumbing.Hash) bool {
			if strings.HasPrefix(id.String(), strings.ToLower(rev)) {
				matches = append(matches, id)
			}
			return false
		})
	}
	_, isBranch := refs.Branches[rev]
	switch {
	case err != nil:
		return commit, "", err
	case len(matches) == 1:
		return matches[0], "", nil
	case len(matches) > 1:
		return commit, "", fault.New(fault.Ambiguous, "%s has %d commits that start with %s", p.Name, len(matches), rev).WithHint("give more digits")
	case isBranch:
		return commit, "", fault.New(fault.NotFound, "%s is a branch of %s, not a commit or tag", rev, p.Name).WithHint("use --branch %s", text.Arg(rev))
	}
	return commit, "", fault.New(fault.NotFound, "%s has no tag named %s, and no such commit on any branch or tag", p.Name, rev).
		WithHint("%s", text.Suggest(rev, slices.Collect(maps.Keys(refs.Tags)), "a commit that is only in a fork or a pull request cannot be pinned"))
}

// Browse separates what a browser's URL shows into the branch or rev, and the folder.
func (p *Provider) Browse(browsed string) (branch, rev, within string, err error) {
	refs, err := p.Refs()
	if err != nil {
		return "", "", "", err
	}
	parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(browsed, "refs/heads/"), "refs/tags/"), "/")
	for n := len(parts); n > 0; n-- {
		name, within := strings.Join(parts[:n], "/"), strings.Join(parts[n:], "/")
		_, isBranch := refs.Branches[name]
		_, isTag := refs.Tags[name]
		switch {
		case isBranch:
			return name, "", within, nil
		case name == "HEAD":
			return refs.Default, "", within, nil
		case isTag || lock.IsCommitID(name):
			return "", name, within, nil
		}
	}
	return "", "", "", fault.New(fault.NotFound, "%s has no branch, tag or commit named %s", p.Name, parts[0]).
		WithHint("its default branch is %s", refs.Default)
}
