package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// Digest identifies content: "sha256:" and 64 lower-case hex digits.
type Digest string

const digestPrefix = "sha256:"

// Sum is a SHA-256.
type Sum [sha256.Size]byte

// Digest returns the sum as one is written.
func (s Sum) Digest() Digest { return Digest(digestPrefix + hex.EncodeToString(s[:])) }

// DigestOf returns the digest of data.
func DigestOf(data []byte) Digest { return Sum(sha256.Sum256(data)).Digest() }

// Valid reports whether d is well formed.
func (d Digest) Valid() bool {
	digits, ok := strings.CutPrefix(string(d), digestPrefix)
	return ok && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

// Hex returns the digits of d.
func (d Digest) Hex() string { return strings.TrimPrefix(string(d), digestPrefix) }

// File is one file of a skill as it is installed.
type File struct {
	Path       string // relative to the skill's folder, with forward slashes
	Executable bool
	Sum        Sum
	Marks      Marks
}

// Is reports whether the file has this content.
func (f File) Is(content []byte) bool { return f.Sum == sha256.Sum256(content) }

// Listing is all the files of a skill.
type Listing []File

// Digest returns the SHA-256 of one line per file, sorted by path:
//
//	<644 or 755> <SHA-256 of the file> <path>
func (l Listing) Digest() Digest {
	var lines []byte
	for _, f := range l.sorted() {
		mode := "644"
		if f.Executable {
			mode = "755"
		}
		lines = fmt.Appendf(lines, "%s %x %s\n", mode, f.Sum[:], f.Path)
	}
	return DigestOf(lines)
}

// Executables returns the sorted paths of the executable files.
func (l Listing) Executables() []string {
	var paths []string
	for _, f := range l.sorted() {
		if f.Executable {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// WithExecutables returns a copy of l in which exactly the given paths are executable.
func (l Listing) WithExecutables(paths []string) Listing {
	executable := make(map[string]bool, len(paths))
	for _, path := range paths {
		executable[path] = true
	}
	changed := slices.Clone(l)
	for i := range changed {
		changed[i].Executable = executable[changed[i].Path]
	}
	return changed
}

func (l Listing) sorted() Listing {
	return slices.SortedFunc(slices.Values(l), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Litter reports whether a file of this name is one that file managers leave behind.
// Such a file is neither installed nor hashed.
func Litter(name string) bool { return name == ".DS_Store" || name == "Thumbs.db" }

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// HashCopy returns the SHA-256 of what r holds, and writes it to each of copies on the way.
func HashCopy(r io.Reader, copies ...io.Writer) (Sum, error) {
	hash := sha256.New()
	err := Copy(r, append(copies, hash)...)
	return Sum(hash.Sum(nil)), err
}

// Copy writes what r holds to each of copies.
func Copy(r io.Reader, copies ...io.Writer) error {
	_, err := pump(io.MultiWriter(copies...), r)
	return err
}

// pump is io.Copy on a shared buffer. It hides the reader's WriteTo, which for a file
// would allocate a buffer of its own.
func pump(w io.Writer, r io.Reader) (int64, error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(w, struct{ io.Reader }{r}, buffer[:])
}
