// Package gitfetch brings refs and objects from a git repository into the cache, and can
// push a new branch to it. It knows nothing of skills, and keeps no state between fetches.
package gitfetch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
)

// MaxUnpacked is the most that one fetch may unpack.
const MaxUnpacked = 4 << 30

// ErrOverBudget means that the blobs asked for are larger than the caller allowed.
var ErrOverBudget = errors.New("the files are larger than allowed")

// Remote is a repository to fetch from. A fetch may store more than was asked for, and
// may succeed without an object that the repository does not have: callers look in the
// cache for what arrived. A Remote is for one goroutine at a time.
type Remote interface {
	// Refs lists the branches and tags.
	Refs(ctx context.Context) (Refs, error)
	// Trees fetches commits and all their trees.
	Trees(ctx context.Context, commits []plumbing.Hash) error
	// Blobs fetches some files of those commits, unless they exceed budget bytes together.
	Blobs(ctx context.Context, blobs, commits []plumbing.Hash, budget int64) error
	// History fetches the commits that lead to tips, except those that lead to known.
	History(ctx context.Context, tips, known []plumbing.Hash) error
	// Large fetches files from Git LFS, and returns why for each that the repository does not have.
	Large(ctx context.Context, files []store.Large) (absent map[store.Large]string, err error)
	// Close ends any connection that is open.
	Close()
}

// Terminal clears the terminal, and keeps it for the caller until release is called.
type Terminal func() (release func())

// Options say how a Remote keeps in touch with the user.
type Options struct {
	// Advance is called as a fetch goes on.
	Advance func(Advance)
	// Terminal is nil where nobody can be asked for a password.
	Terminal Terminal
}

// Advance is a step forward in a fetch. Each field is to be added to its total so far.
type Advance struct {
	Bytes    int
	Objects  int // stored
	Expected int // announced by the server
}

// Open returns the remote at src, or at the mirror that git's settings give for it. It stores
// what it fetches in objects, and contacts nothing yet.
func Open(src source.Source, objects *store.Objects, options Options) (Remote, error) {
	a, err := locate(src, options, false)
	if err != nil {
		return nil, err
	}
	s := &server{url: a.name, objects: objects, advance: options.Advance}
	switch {
	case a.IsLocal():
		return openLocal(a, objects)
	case a.Scheme == source.SSH:
		s.transport = &sshTransport{address: a}
	default:
		s.transport, err = newHTTPTransport(a)
	}
	return s, err
}

// Refs are a repository's branches and tags, each with the commit it leads to.
type Refs struct {
	// Default is the branch that HEAD names. It is empty if there is no such branch.
	Default  string
	Branches map[string]plumbing.Hash
	Tags     map[string]plumbing.Hash
}

func newRefs() Refs {
	return Refs{Branches: map[string]plumbing.Hash{}, Tags: map[string]plumbing.Hash{}}
}

// add records a branch or tag, and passes over any other ref.
func (r *Refs) add(name plumbing.ReferenceName, commit plumbing.Hash) {
	switch {
	case strings.HasSuffix(string(name), "/") || strings.ContainsFunc(string(name), func(r rune) bool { return r <= ' ' }): // git has no such name
	case name.IsBranch():
		r.Branches[string(name[len("refs/heads/"):])] = commit
	case name.IsTag():
		r.Tags[string(name[len("refs/tags/"):])] = commit
	}
}

// settleDefault picks the default branch. A bare repository's HEAD often names a branch
// that was never pushed, and then the obvious one stands in.
func (r *Refs) settleDefault(head plumbing.ReferenceName) {
	candidates := []string{head.Short(), "main", "master"}
	if len(r.Branches) == 1 {
		candidates = slices.Collect(maps.Keys(r.Branches))
	}
	for _, name := range candidates {
		if _, ok := r.Branches[name]; ok {
			r.Default = name
			return
		}
	}
}

// Tips returns the distinct commits that the branches and tags lead to.
func (r *Refs) Tips() []plumbing.Hash {
	return Distinct(slices.AppendSeq(slices.Collect(maps.Values(r.Branches)), maps.Values(r.Tags)))
}

// Distinct sorts ids and drops repeats.
func Distinct(ids []plumbing.Hash) []plumbing.Hash {
	plumbing.HashesSort(ids)
	return slices.Compact(ids)
}

func errSHA256(url string) error {
	return fault.New(fault.FetchFailed, "%s is a SHA-256 repository, which skillmoor cannot read", url).
		WithHint("publish the skills from a repository in git's default SHA-1 format")
}

func errTooLarge(url string) error {
	return fault.New(fault.LimitExceeded, "%s sends more than the limit of 4 GiB unpacked in one fetch", url)
}
