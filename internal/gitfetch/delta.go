package gitfetch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
)

// patcher reads as the result of applying a delta to a base. go-git's PatchDelta needs
// both whole in memory; this needs neither.
type patcher struct {
	base  io.ReaderAt
	delta *bufio.Reader

	// The instruction in progress: left more bytes, from the delta itself or from the base.
	left    int64
	literal bool
	from    int64
}

// patch returns the patched content and the size that the delta declares for it.
func patch(base *io.SectionReader, delta *bufio.Reader) (io.Reader, int64, error) {
	baseSize, err := binary.ReadUvarint(delta)
	if err != nil || baseSize != uint64(base.Size()) {
		return nil, 0, errBadPack
	}
	size, err := binary.ReadUvarint(delta)
	if err != nil {
		return nil, 0, errBadPack
	}
	p := &patcher{base: base, delta: delta}
	if base.Size() <= 1<<20 { // one read, in place of one for each instruction
		whole := make([]byte, base.Size())
		if _, err := io.ReadFull(base, whole); err != nil {
			return nil, 0, err
		}
		p.base = bytes.NewReader(whole)
	}
	return p, int64(min(size, MaxUnpacked)), nil
}

func (p *patcher) Read(b []byte) (n int, err error) {
	for n < len(b) {
		if p.left == 0 {
			if err := p.nextInstruction(); err != nil {
				return n, err
			}
		}
		part := b[n:][:min(p.left, int64(len(b)-n))]
		if p.literal {
			_, err = io.ReadFull(p.delta, part)
		} else {
			_, err = p.base.ReadAt(part, p.from)
		}
		if err != nil {
			return n, errBadPack
		}
		n, p.left, p.from = n+len(part), p.left-int64(len(part)), p.from+int64(len(part))
	}
	return n, nil
}

// nextInstruction returns io.EOF at the delta's end.
func (p *patcher) nextInstruction() error {
	op, err := p.delta.ReadByte()
	switch {
	case err != nil:
		return err
	case op == 0:
		return errBadPack
	case op < 0x80:
		p.literal, p.left = true, int64(op)
		return nil
	}
	// The low seven bits say which bytes of a four-byte offset and a three-byte size follow.
	var fields int64
	for bit := range 7 {
		if op&(1<<bit) != 0 {
			b, err := p.delta.ReadByte()
			if err != nil {
				return errBadPack
			}
			fields |= int64(b) << (8 * bit)
		}
	}
	p.literal, p.from, p.left = false, fields&0xffffffff, fields>>32
	if p.left == 0 {
		p.left = 0x10000
	}
	return nil
}
