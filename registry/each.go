package registry

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"github.com/skillmoor/skillmoor/internal/store"
)

// missing is what the cache lacks, from one provider, to answer a question.
type missing struct {
	provider *Provider
	repair   bool
	refs     bool
	commits  []plumbing.Hash // with their trees
	history  []historyQuery
	blobs    []plumbing.Hash
	blobsOf  []plumbing.Hash // the commits that hold the blobs
	large    []store.Large
	budget   int64 // how many bytes the blobs may come to
}

func (m *missing) Error() string { return "not yet fetched from " + m.provider.Name }

func (m *missing) add(other *missing) {
	m.repair, m.refs = m.repair || other.repair, m.refs || other.refs
	m.commits = append(m.commits, other.commits...)
	m.history = append(m.history, other.history...)
	m.blobs, m.blobsOf = append(m.blobs, other.blobs...), append(m.blobsOf, other.blobsOf...)
	m.large, m.budget = append(m.large, other.large...), m.budget+other.budget
}

// Pending reports whether err only means that something must be fetched first. Code that
// recovers from errors inside [Each] must pass such an error on.
func Pending(err error) bool {
	_, ok := errors.AsType[*missing](err)
	return ok
}

// shopping collects what several steps are missing, by provider.
type shopping map[*Provider]*missing

// note adds whatever err says is missing, and reports whether it said so.
func (s shopping) note(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		noted := false
		for _, part := range joined.Unwrap() {
			noted = s.note(part) || noted
		}
		return noted
	}
	m, ok := errors.AsType[*missing](err)
	if ok {
		if s[m.provider] == nil {
			s[m.provider] = &missing{provider: m.provider}
		}
		s[m.provider].add(m)
	}
	return ok
}

// Do asks one question, fetching what it needs.
func Do[T any](ctx context.Context, ask func() (T, error)) (T, error) {
	answers, err := Each(ctx, []struct{}{{}}, func(struct{}) (T, error) { return ask() })
	return answers[0], err
}

// Each asks a question of every item, in parallel, and returns the answers in order with
// the errors joined. What the questions need is fetched in batches, from all providers at
// once. A question is asked again after each fetch, so it must be safe to repeat.
func Each[I, T any](ctx context.Context, items []I, ask func(I) (T, error)) ([]T, error) {
	answers, errs := EachAlone(ctx, items, ask)
	if ctx.Err() != nil {
		return answers, context.Cause(ctx)
	}
	return answers, errors.Join(errs...)
}

// EachAlone is Each with every item's own error.
func EachAlone[I, T any](ctx context.Context, items []I, ask func(I) (T, error)) ([]T, []error) {
	answers, errs := make([]T, len(items)), make([]error, len(items))
	all := make([]int, len(items))
	for i := range all {
		all[i] = i
	}
	settle(ctx, all, errs, func(i int) { answers[i], errs[i] = ask(items[i]) })
	return answers, errs
}

// Concurrently runs a job for every item at once, and returns the results in order with
// the errors joined. It is for jobs that call [Each] themselves, and so spend their time waiting.
func Concurrently[I, T any](items []I, job func(I) (T, error)) ([]T, error) {
	results, errs := make([]T, len(items)), make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { results[i], errs[i] = job(item) })
	}
	wg.Wait()
	return results, errors.Join(errs...)
}

// settle asks the open questions, then fetches for those that are waiting. Questions go
// on by provider, so a slow one holds up only its own. It ends because nothing is asked
// of a provider twice.
func settle(ctx context.Context, open []int, errs []error, ask func(int)) {
	inParallel(len(open), func(i int) {
		if ctx.Err() == nil {
			ask(open[i])
		}
	})
	waiting := map[*Provider][]int{}
	for _, i := range open {
		if m, ok := errors.AsType[*missing](errs[i]); ok && ctx.Err() == nil {
			waiting[m.provider] = append(waiting[m.provider], i)
		}
	}
	var wg sync.WaitGroup
	for _, group := range waiting {
		wg.Go(func() {
			list := shopping{}
			for _, i := range group {
				list.note(errs[i])
			}
			if err := list.fetch(ctx); err != nil {
				for _, i := range group {
					errs[i] = err
				}
				return
			}
			settle(ctx, group, errs, ask)
		})
	}
	wg.Wait()
}

func (s shopping) fetch(ctx context.Context) error {
	var group errgroup.Group
	for provider, m := range s {
		group.Go(func() error { return provider.fetch(ctx, m) })
	}
	return group.Wait()
}

// inParallel calls do for each index below n, on as many goroutines as there are cores.
func inParallel(n int, do func(int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}

// onlyPending joins those of the errors that wait for a fetch.
func onlyPending(errs ...error) error {
	var waiting []error
	for _, err := range errs {
		if Pending(err) {
			waiting = append(waiting, err)
		}
	}
	return errors.Join(waiting...)
}
