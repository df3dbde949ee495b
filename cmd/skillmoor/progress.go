package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
)

// progress draws a bar for each provider being fetched from. A server does not say how
// large a pack will be, so the bar shows activity, next to the bytes and the time.
type progress struct {
	mu   sync.Mutex
	bars *mpb.Progress // nil until the first fetch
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
func (p *progress) Start(provider string) (received func(int), done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(os.Stderr))
	}
	var bytes atomic.Int64
	bar := p.bars.New(0, mpb.SpinnerStyle(sweep()...).PositionLeft(), mpb.BarWidth(sweepWidth+2),
		mpb.PrependDecorators(decor.Name("fetching "+text.Escape(provider), decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return byteSize(bytes.Load()) }), decor.Elapsed(decor.ET_STYLE_GO, decor.WCSyncSpace)),
	)
	return func(n int) { bytes.Add(int64(n)) }, func() { bar.Abort(true) }
}

const sweepWidth = 20

// sweep returns the frames of a block that moves along the bar.
func sweep() []string {
	const block = "===="
	frames := make([]string, sweepWidth-len(block)+1)
	for i := range frames {
		frames[i] = fmt.Sprintf("[%*s%*s]", i+len(block), block, sweepWidth-len(block)-i, "")
	}
	return frames
}

// finish clears the bars away.
func (p *progress) finish() {
	if p.bars != nil {
		p.bars.Wait()
	}
}
