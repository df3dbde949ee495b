package main

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
)

// progress draws a bar for each provider being fetched from.
type progress struct {
	mu    sync.Mutex
	bars  *mpb.Progress // nil until the first fetch
	drawn []*mpb.Bar
}

func newProgress() *progress { return &progress{} }

// reporter returns nil unless stderr is a terminal.
func (p *progress) reporter() registry.Progress {
	if !isTerminal(os.Stderr) {
		return nil
	}
	return p
}

// Start implements registry.Progress.
func (p *progress) Start(provider string) (advance func(registry.Advance), done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
	}
	var bytes, expected atomic.Int64
	bar := p.bars.AddBar(0,
		mpb.PrependDecorators(decor.Name("fetching "+text.Escape(provider), decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.CountersNoUnit("%d/%d objects", decor.WCSyncSpaceR), decor.Any(func(decor.Statistics) string { return byteSize(bytes.Load()) })),
	)
	p.drawn = append(p.drawn, bar)
	return func(a registry.Advance) {
		if bytes.Add(int64(a.Bytes)); a.Expected > 0 {
			bar.SetTotal(expected.Add(int64(a.Expected)), false)
		}
		if a.Objects > 0 {
			bar.IncrBy(a.Objects)
		}
	}, func() { bar.Abort(true) }
}

// pause clears the bars away, and draws no other until resume is called.
func (p *progress) pause() (resume func()) {
	p.mu.Lock()
	if p.bars != nil {
		for _, bar := range p.drawn {
			bar.Abort(true)
		}
		p.bars.Wait()
		p.bars, p.drawn = nil, nil
	}
	return p.mu.Unlock
}
