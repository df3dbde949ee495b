package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
)

// Blocks is a file of numbered byte strings, each checked on its own, so that a reader
// pays only for those it needs. It is safe for concurrent use.
//
//	each block, followed by a CRC-32 of it that is seeded with its number (4 bytes)
//	where each block starts, and where the last one ends (8 bytes each)
//	the number of blocks (8 bytes)
type Blocks struct {
	file    *os.File // nil if they are only in memory
	copy    memoryCopy
	offsets memoryCopy
	passing bool // they are read once, in order
	count   int
	table   int64 // where the offsets start
}

const offsetSize, checkSize = 8, 4

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checkOf(number int, block []byte) uint32 {
	return crc32.Update(uint32(number)+1, castagnoli(), block)
}

func (c *Cache) index(name string) string { return c.path("indexes", keyOf(name)) }

// Index opens the blocks that were kept under a name.
func (c *Cache) Index(name string) (*Blocks, error) { return openBlocks(c.index(name)) }

func openBlocks(path string) (*Blocks, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var trailer [offsetSize]byte
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.ReadAt(trailer[:], size-offsetSize)
	}
	count := binary.LittleEndian.Uint64(trailer[:])
	if err != nil || count > uint64(size)/(offsetSize+checkSize) {
		return nil, errors.Join(ErrDamaged, file.Close())
	}
	return &Blocks{file: file, count: int(count), table: size - int64(count+2)*offsetSize}, nil
}

// Len returns the number of blocks.
func (b *Blocks) Len() int { return b.count }

// Read returns a block, in buffer's memory if that is large enough, or ErrDamaged.
func (b *Blocks) Read(number int, buffer []byte) ([]byte, error) {
	var source, table io.ReaderAt = b.file, b.file
	at := b.table + int64(number)*offsetSize
	if whole := b.copy.of(b.file, 0, !b.passing); whole != nil {
		source, table = whole, whole
	} else if offsets := b.offsets.of(b.file, b.table, true); offsets != nil {
		table, at = offsets, at-b.table
	}
	buffer = slices.Grow(buffer[:0], 2*offsetSize)[:2*offsetSize]
	if _, err := table.ReadAt(buffer, at); err != nil || number < 0 || number >= b.count {
		return nil, ErrDamaged
	}
	start, end := binary.LittleEndian.Uint64(buffer), binary.LittleEndian.Uint64(buffer[offsetSize:])
	if end > uint64(b.table) || start > end || end-start < checkSize {
		return nil, ErrDamaged
	}
	buffer = slices.Grow(buffer[:0], int(end-start))[:end-start]
	block := buffer[:len(buffer)-checkSize]
	if _, err := source.ReadAt(buffer, int64(start)); err != nil || checkOf(number, block) != binary.LittleEndian.Uint32(buffer[len(block):]) {
		return nil, ErrDamaged
	}
	return block, nil
}

// BlockWriter writes Blocks. They go to a file in the cache or, where that cannot be
// written, stay in memory: looking must work with a read-only cache.
type BlockWriter struct {
	cache   *Cache
	file    *os.File
	memory  bytes.Buffer
	out     *bufio.Writer
	offsets []byte
	size    uint64
}

// NewBlocks starts a file of blocks. Call Discard when they are no longer needed.
func (c *Cache) NewBlocks() *BlockWriter {
	w := &BlockWriter{cache: c, offsets: make([]byte, offsetSize)}
	var out io.Writer = &w.memory
	if file, err := c.createTemp(); err == nil {
		w.file, out = file, file
	}
	w.out = bufio.NewWriterSize(out, 64<<10)
	return w
}

func (w *BlockWriter) count() int { return len(w.offsets)/offsetSize - 1 }

// Add appends a block. A failure shows in Finish.
func (w *BlockWriter) Add(block []byte) {
	_, _ = w.out.Write(block)
	_, _ = w.out.Write(binary.LittleEndian.AppendUint32(w.out.AvailableBuffer(), checkOf(w.count(), block)))
	w.size += uint64(len(block)) + checkSize
	w.offsets = binary.LittleEndian.AppendUint64(w.offsets, w.size)
}

// Finish returns the blocks, which last until Discard.
func (w *BlockWriter) Finish() (*Blocks, error) {
	b := &Blocks{file: w.file, passing: true, count: w.count(), table: int64(w.size)}
	_, _ = w.out.Write(binary.LittleEndian.AppendUint64(w.offsets, uint64(b.count)))
	err := w.out.Flush()
	if w.out = nil; w.file == nil {
		b.copy.whole.Store(bytes.NewReader(w.memory.Bytes()))
	}
	return b, err
}

// Keep is Finish for blocks that are to stay in the cache under a name.
func (w *BlockWriter) Keep(name string) (*Blocks, error) {
	b, err := w.Finish()
	if err != nil || w.file == nil {
		return b, err
	}
	// Windows renames no open file, and none over one that a server has open. The next
	// process then builds the index again, and this one reads it where it is.
	path := w.file.Name()
	if err := w.file.Close(); err != nil {
		return nil, err
	}
	if b, err = openBlocks(path); err == nil && publish(path, w.cache.index(name)) != nil {
		_ = b.file.Close()
		if publish(path, w.cache.index(name)) == nil {
			path = w.cache.index(name)
		}
		b, err = openBlocks(path)
	}
	w.file = nil
	return b, err
}

// Discard deletes blocks that were not kept.
func (w *BlockWriter) Discard() {
	if w.file != nil {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
}

// RemoveIndexes deletes the search indexes, which hold the words of whatever was pruned.
func (c *Cache) RemoveIndexes() error { return removeAll(c.path("indexes")) }

// RepairIndexes deletes the indexes that are damaged, and returns how many.
func (c *Cache) RepairIndexes() (dropped int, err error) {
	files, err := names(c.path("indexes"))
	for _, name := range files {
		if path := c.path("indexes", name); errors.Is(checkBlocks(path), ErrDamaged) {
			dropped, err = dropped+1, errors.Join(err, remove(path))
		}
	}
	return dropped, err
}

func checkBlocks(path string) error {
	b, err := openBlocks(path)
	if err != nil {
		return err
	}
	var block []byte
	for i := 0; i < b.count && err == nil; i++ {
		block, err = b.Read(i, block)
	}
	return errors.Join(err, b.file.Close())
}
