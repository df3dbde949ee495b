package gitfetch

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"golang.org/x/sync/errgroup"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
)

// transport carries requests to git-upload-pack. It may call read more than once, since
// it retries an exchange that broke off.
type transport interface {
	greet(ctx context.Context) (*greeting, error)
	exchange(ctx context.Context, request []byte, read func(*bufio.Reader) error) error
	// streams is how many exchanges may run at once.
	streams() int
	// lfs returns the repository's LFS server, and the way to it.
	lfs(ctx context.Context) (*web, link, error)
	close()
}

// server is a Remote that speaks git's wire protocol. It asks for as little as the other
// side allows, and for more only when that is refused.
type server struct {
	url       string
	transport transport
	objects   *store.Objects
	advance   func(Advance)
	greeting  *greeting
}

// refusal is a server's answer that it will not serve a request as it was put.
type refusal struct{ reason string }

func (r *refusal) Error() string { return r.reason }

func refused(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

// explain turns a refusal that nothing got round into an error for the user.
func (s *server) explain(err error) error {
	switch {
	case refused(err):
		return fault.New(fault.FetchFailed, "%s refused the request: %v", s.url, err)
	case errors.Is(err, errTooMuch):
		return errTooLarge(s.url)
	}
	return err
}

func (s *server) connect(ctx context.Context) error {
	if s.greeting != nil {
		return nil
	}
	g, err := s.transport.greet(ctx)
	if err != nil {
		return s.explain(err)
	}
	if g.sha256 {
		return errSHA256(s.url)
	}
	s.greeting = g
	return nil
}

func (s *server) Refs(ctx context.Context) (Refs, error) {
	var early, refs Refs
	into := func(refs *Refs) func(*bufio.Reader) error {
		return func(r *bufio.Reader) (err error) {
			*refs, err = readRefList(r)
			return err
		}
	}
	answered := func() bool { return false }
	if web, ok := s.transport.(*httpTransport); ok && s.greeting == nil {
		answered = web.foresee(ctx, listRefsRequest(), into(&early))
	}
	err := s.connect(ctx)
	switch usable := answered(); {
	case err != nil:
		return Refs{}, err
	case !s.greeting.v2:
		return s.greeting.refs, nil
	case usable:
		return early, nil
	}
	err = s.transport.exchange(ctx, listRefsRequest(), into(&refs))
	return refs, s.explain(err)
}

func (s *server) Trees(ctx context.Context, commits []plumbing.Hash) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	return s.explain(s.commits(ctx, commits, packp.FilterBlobNone()))
}

func (s *server) Blobs(ctx context.Context, blobs, commits []plumbing.Hash, budget int64) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	if s.greeting.anyObject {
		err := s.blobs(ctx, blobs, newAllowance(min(budget, MaxUnpacked)))
		if errors.Is(err, errTooMuch) && budget < MaxUnpacked {
			return ErrOverBudget
		}
		if !refused(err) {
			return s.explain(err)
		}
	}
	return s.explain(s.commits(ctx, commits, ""))
}

func (s *server) History(ctx context.Context, tips, known []plumbing.Hash) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	return s.explain(s.filtered(ctx, request{wants: tips, haves: known, filter: packp.FilterTreeDepth(0)}))
}

// blobs asks for blobs by id. A long list goes in several requests at once: a pack can
// only be inflated from front to back, so this is what puts more than one core to work.
func (s *server) blobs(ctx context.Context, blobs []plumbing.Hash, allowed *allowance) error {
	const (
		fewest = 64   // below this, another request costs more than it saves
		most   = 4000 // keeps a request under the 1 MB that proxies commonly allow
	)
	streams := s.transport.streams()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(streams)
	parts := min(max(len(blobs)/fewest, 1), streams)
	for part := range slices.Chunk(blobs, min(len(blobs)/parts+1, most)) {
		group.Go(func() error { return s.fetch(ctx, request{wants: part}, allowed) })
	}
	return group.Wait()
}

// commits fetches commits without their history. A server that serves only the tips of
// its refs refuses that for an older commit, which then comes with the whole history.
func (s *server) commits(ctx context.Context, commits []plumbing.Hash, filter packp.Filter) error {
	if !s.greeting.anyObject {
		filter = "" // the blobs could not be asked for afterwards
	}
	err := s.filtered(ctx, request{wants: commits, shallow: true, filter: filter})
	if !refused(err) {
		return err
	}
	refs, err := s.Refs(ctx)
	if err != nil || len(refs.Tips()) == 0 {
		return err
	}
	if s.greeting.filter { // the commits alone show cheaply whether the rest is worth fetching
		if err := s.History(ctx, refs.Tips(), nil); err != nil {
			return err
		}
		if found := slices.DeleteFunc(slices.Clone(commits), func(id plumbing.Hash) bool { return !s.objects.Has(id) }); len(found) == 0 {
			return nil
		} else if len(found) < len(commits) {
			return s.commits(ctx, found, filter)
		}
	}
	return s.filtered(ctx, request{wants: refs.Tips(), filter: filter})
}

// filtered sends req, without its filter if the server does not take that one.
func (s *server) filtered(ctx context.Context, req request) error {
	if req.filter != "" && s.greeting.filter {
		if err := s.fetch(ctx, req, newAllowance(MaxUnpacked)); !refused(err) {
			return err
		}
	}
	req.filter = ""
	return s.fetch(ctx, req, newAllowance(MaxUnpacked))
}

func (s *server) fetch(ctx context.Context, req request, allowed *allowance) error {
	return s.transport.exchange(ctx, s.greeting.encode(req), func(r *bufio.Reader) error {
		pack, err := findPack(r)
		if err != nil {
			return err
		}
		batch, err := s.objects.NewBatch()
		if err != nil {
			return err
		}
		defer batch.Discard()
		if err := unpack(pack, batch, allowed, s.advance); err != nil {
			return err
		}
		_, _ = io.CopyN(io.Discard, pack, 1<<10) // the next answer on this connection starts after its end
		return batch.Commit()
	})
}

func (s *server) Close() { s.transport.close() }
