package store

import (
	"bytes"
	"io"
	"slices"
)

// Marks are what is noticed of a file while it is hashed, which spares an audit from reading most files again.
type Marks uint8

// The marks.
const (
	// Binary is git's test: a NUL in the first 8,000 bytes.
	Binary Marks = 1 << iota
	// Program is a binary that starts as machine code, bytecode or WebAssembly does.
	Program
	// Invisible is text that may hold characters which take no space.
	Invisible
)

const sniffed = 8000

var programStarts = []string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"}

// marker is a writer that notes the Marks of what passes, in whatever pieces it comes.
type marker struct {
	marks   Marks
	seen    int
	start   [4]byte
	tail    [2]byte // the last bytes of the piece before
	unusual bool
}

func (m *marker) Write(piece []byte) (int, error) {
	if m.seen < sniffed {
		copy(m.start[min(m.seen, len(m.start)):], piece)
		if bytes.IndexByte(piece[:min(len(piece), sniffed-m.seen)], 0) >= 0 {
			m.marks |= Binary
		}
	}
	length := len(piece)
	if m.seen == 0 { // a byte order mark is in its place there
		piece = bytes.TrimPrefix(piece, []byte("\uFEFF"))
	}
	if m.seen += length; m.marks&Binary == 0 && !m.unusual {
		seam := append(m.tail[:2:2], piece[:min(len(piece), 2)]...)
		m.unusual = HoldsInvisible(seam) || HoldsInvisible(piece)
		if len(piece) < 2 {
			copy(m.tail[:], seam[len(seam)-2:])
		} else {
			copy(m.tail[:], piece[len(piece)-2:])
		}
	}
	return length, nil
}

// invisibles are ranges of UTF-8, each by its first two bytes and the bounds of its third.
var invisibles = [][4]byte{
	{0xe2, 0x80, 0x8b, 0x8f}, {0xe2, 0x80, 0xaa, 0xae}, {0xe2, 0x81, 0xa0, 0xaf}, // zero widths, and bidirectional controls
	{0xef, 0xb8, 0x80, 0x8f}, {0xef, 0xbb, 0xbf, 0xbf}, // variation selectors, and the byte order mark
	{0xf3, 0xa0, 0x80, 0x87}, // tags, and more selectors
}

// HoldsInvisible reports whether text may hold a character that takes no space.
func HoldsInvisible(data []byte) bool {
	for _, lead := range []byte{0xe2, 0xef, 0xf3} {
		for rest := data; ; rest = rest[1:] {
			at := bytes.IndexByte(rest, lead)
			if at < 0 || at+2 >= len(rest) {
				break
			}
			if rest = rest[at:]; slices.ContainsFunc(invisibles, func(r [4]byte) bool { return r[0] == lead && r[1] == rest[1] && r[2] <= rest[2] && rest[2] <= r[3] }) {
				return true
			}
		}
	}
	return false
}

// Examine returns the SHA-256 and the Marks of what r holds, and writes it to each of copies on the way.
func Examine(r io.Reader, copies ...io.Writer) (Sum, Marks, error) {
	var m marker
	sum, err := HashCopy(r, append(copies, &m)...)
	switch {
	case m.marks&Binary != 0 && slices.ContainsFunc(programStarts, func(start string) bool { return string(m.start[:len(start)]) == start }):
		m.marks |= Program
	case m.marks&Binary == 0 && (m.unusual || m.start[0] >= 0xfe): // the latter is UTF-16
		m.marks |= Invisible
	}
	return sum, m.marks, err
}
