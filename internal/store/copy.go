package store

import (
	"bytes"
	"os"
	"sync/atomic"
)

// memoryCopy reads the end of a file once, whole, when it has been read in many tiny pieces.
type memoryCopy struct {
	reads atomic.Int64
	whole atomic.Pointer[bytes.Reader]
}

// of notes a read, which may be a tiny one. It returns the file from an offset on, or nil
// while that is not worth keeping in memory.
func (m *memoryCopy) of(file *os.File, from int64, tiny bool) *bytes.Reader {
	const manyReads, small = 64, 4 << 20
	if whole := m.whole.Load(); whole != nil || !tiny || m.reads.Add(1) != manyReads {
		return whole
	}
	if info, err := file.Stat(); err == nil && from <= info.Size() && info.Size()-from <= small {
		data := make([]byte, info.Size()-from)
		if _, err := file.ReadAt(data, from); err == nil {
			m.whole.Store(bytes.NewReader(data))
		}
	}
	return m.whole.Load()
}
