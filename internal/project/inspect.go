package project

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

func (p *Project) inspect(ctx context.Context, s *step, look scrutiny) (State, error) {
	if s.want != nil && !s.want.readable() {
		return Unreadable, nil
	}
	info, err := os.Lstat(s.dir)
	switch {
	case absent(err):
		return s.either(Missing, gone), nil
	case err != nil:
		return "", err
	case s.isLink():
		return p.linkState(s), nil
	case !info.IsDir():
		if _, err := os.Stat(s.dir); absent(err) && s.want != nil && p.leadsToCopy(s) { // another installer's, whose copy was moved away
			return Missing, nil
		}
		return s.either(Foreign, unmanaged), nil
	}
	if look == trustStamps {
		if s.stamp, err = stampOf(s.dir); err != nil {
			return "", err
		}
		if s.want != nil && s.owned != nil && s.owned.Digest == s.want.Digest && s.owned.Stamp == s.stamp {
			return Installed, nil
		}
	}
	if s.found, err = store.HashFolder(s.dir); err != nil {
		return "", err
	}
	switch {
	case len(s.found) == 0:
		return s.either(Missing, gone), nil
	case s.want != nil && s.want.is(s.found):
		return Installed, nil
	case s.want != nil && s.want.underlies(s.found):
		return Drifted, nil
	case slices.ContainsFunc(p.earlier(s), func(c content) bool { return c.underlies(s.found) }), p.wasItsSource(ctx, s):
		if entry := p.lock.Skills[s.key]; entry.IsPath() && entry.Path != "" {
			_, err := os.Stat(p.manifest.PathOf(lock.Request{Path: entry.Path}))
			s.lastCopy = err != nil && s.want == nil
		}
		return s.either(Outdated, Unwanted), nil
	}
	if s.owned != nil || s.wasWanted {
		return Edited, nil
	}
	return s.either(Foreign, unmanaged), nil
}

func (s *step) either(ifWanted, ifNot State) State {
	if s.want != nil {
		return ifWanted
	}
	return ifNot
}

// wasItsSource reports whether git shows the copy of a path skill to be its source as that
// once was. The lock has no digest for it, so after a clone or a pull nothing else can tell
// a copy that is behind from one that was edited.
func (p *Project) wasItsSource(ctx context.Context, s *step) bool {
	entry := p.lock.Skills[s.key]
	if !entry.IsPath() || entry.Path == "" || p.options.Global || overlap(p.manifest.PathOf(lock.Request{Path: entry.Path}), s.dir) {
		return false
	}
	committed := p.git(ctx, nil, "ls-tree", "-d", "-z", "HEAD", "--", s.label)
	changes, err := gitcmd.In(p.root).Fields(ctx, nil, "status", "--porcelain", "-z", "--ignored", "--untracked-files=all", "--", s.label)
	if len(committed) != 1 || len(changes) > 0 || err != nil {
		return false
	}
	tree := strings.Fields(committed[0])[2]
	return len(p.git(ctx, nil, "log", "-1", "-z", "--format=%H", "-s", "-t", "--find-object="+tree, "HEAD", "--", gitcmd.Literal(entry.Path))) > 0
}

// earlier returns the contents that skillmoor may have put in a folder.
func (p *Project) earlier(s *step) []content {
	var contents []content
	if s.owned != nil {
		if contents = append(contents, s.owned.content); s.owned.Previous != nil {
			contents = append(contents, *s.owned.Previous)
		}
	}
	if _, locked := p.lock.Skills[s.key]; locked {
		if was, err := p.want(p.manifest, p.lock, s.key); err == nil && !was.readsFrom(s.dir) {
			contents = append(contents, was.content)
		}
	}
	return contents
}
