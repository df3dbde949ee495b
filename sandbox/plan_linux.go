//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// view is how a path shows inside the cell.
type view uint8

const (
	hidden view = iota
	readOnly
	writable // to the broker
)

// mount is a path that shows otherwise than the folder that holds it.
type mount struct {
	Path     string
	View     view
	Readable bool
	IsDir    bool
}

const mostMounts = 10_000

// planner turns the rules into mounts, by looking at what is on the disk now.
type planner struct {
	*pathRules
	mu     sync.Mutex
	mounts []mount
	wg     sync.WaitGroup
	spare  chan struct{} // a place for each goroutine beyond the first
}

func (p *pathRules) plan() ([]mount, error) {
	if a := p.find(func(a *area) bool { return a.Allows && (a.Base == "/" || isKernels(a.Base)) }); a != nil {
		return nil, fmt.Errorf("%s cannot be enforced: name the folders that are needed", a)
	}
	pl := &planner{pathRules: p, spare: make(chan struct{}, runtime.GOMAXPROCS(0))}
	pl.descend(mount{Path: "/", IsDir: true})
	if pl.wg.Wait(); len(pl.mounts) > mostMounts {
		return nil, errors.New("the globs single out more than the limit of 10,000 files: allow whole folders, as in docs/**")
	}
	slices.SortFunc(pl.mounts, func(a, b mount) int { return strings.Compare(a.Path, b.Path) })
	return pl.mounts, nil
}

func isKernels(path string) bool {
	return within("/proc", path) || within("/sys", path) || within("/dev", path)
}

// visit decides how an entry shows, given how its folder does.
func (pl *planner) visit(path string, kind byte, folder mount) {
	if kind == unix.DT_UNKNOWN {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil {
			return
		}
		kind = byte(stat.Mode >> 12)
	}
	m := mount{Path: path, IsDir: kind == unix.DT_DIR}
	switch {
	case kind == unix.DT_LNK: // where it leads has its own view, and only the broker could replace it
		return
	case m.IsDir:
		pl.showFolder(&m)
	case kind == unix.DT_REG: // a socket or a pipe would be a way out
		m.Readable = pl.allows(Read, path, false)
		if m.View = map[bool]view{true: readOnly}[m.Readable]; pl.allows(Write, path, false) {
			m.View = writable
		}
	}
	if m.View != folder.View || m.View != hidden && m.Readable && !folder.Readable {
		pl.add(m)
	}
	if m.IsDir {
		pl.descend(m)
	}
}

func (pl *planner) add(m mount) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.mounts = append(pl.mounts, m)
}

func (pl *planner) showFolder(m *mount) {
	all := func(access Access) bool {
		return pl.find(func(a *area) bool { return a.Allows && a.Access == access && a.holdsAll(m.Path) }) != nil
	}
	if m.Readable = all(Read) && pl.denial(Read, m.Path, true) == ""; m.Readable {
		m.View = readOnly
	}
	// To make a file, or to replace one, the folder that holds it must show.
	gains := pl.find(func(a *area) bool {
		if !a.Allows || a.Access != Write {
			return false
		} else if a.Whole && filepath.Dir(a.Base) == m.Path {
			_, err := os.Lstat(a.Base)
			return err != nil
		}
		return a.reaches(m.Path)
	}) != nil
	if (gains || all(Write)) && pl.denial(Write, m.Path, true) == "" {
		m.View = writable
	}
}

// descend visits those entries of a folder that may show otherwise than it does.
func (pl *planner) descend(folder mount) {
	dir, uneven := folder.Path, false
	var leading []string // to where some rule starts
	for i := range pl.Areas {
		a := &pl.Areas[i]
		if rest, ok := below(dir, a.Base); ok && rest != "" && (a.Allows || folder.View != hidden) {
			name, _, _ := strings.Cut(rest, "/")
			leading = append(leading, name)
		}
		uneven = uneven || a.reaches(dir) && (a.Allows || folder.View != hidden)
	}
	uneven = uneven || folder.View == writable && !pl.allows(Write, dir, true)
	if !uneven && (folder.View == hidden || folder.View == readOnly && pl.trusts(dir)) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(leading))) {
			pl.visit(filepath.Join(dir, name), unix.DT_UNKNOWN, folder)
		}
		return
	}
	pl.list(folder, func(name []byte) bool { return uneven || slices.Contains(leading, string(name)) })
}

// list goes through a folder, and all below it that no rule singles out, for the guarded names.
// It is what takes the time in a large project.
func (pl *planner) list(folder mount, singledOut func(name []byte) bool) {
	err := eachEntry(folder.Path, func(name []byte, kind byte) {
		switch {
		case kind != unix.DT_REG && kind != unix.DT_DIR && kind != unix.DT_LNK || mayBeGuarded(name) || singledOut != nil && singledOut(name):
			pl.visit(filepath.Join(folder.Path, string(name)), kind, folder)
		case kind == unix.DT_DIR:
			sub := folder
			sub.Path += "/" + string(name)
			select {
			case pl.spare <- struct{}{}:
				pl.wg.Go(func() {
					pl.list(sub, nil)
					<-pl.spare
				})
			default:
				pl.list(sub, nil)
			}
		}
	})
	if err != nil && folder.View != hidden { // what cannot be looked through may hold anything
		pl.add(mount{Path: folder.Path + "/", IsDir: true})
	}
}

// mayBeGuarded is a quick test that passes every name which isSecret or isProtected does.
func mayBeGuarded(name []byte) bool {
	last := len(name) - 1
	return name[0] == '.' || name[last]|0x20 == 'v' || guardedShapes()[[3]byte{byte(len(name)), name[0] | 0x20, name[last] | 0x20}]
}

var guardedShapes = sync.OnceValue(func() map[[3]byte]bool {
	shapes := map[[3]byte]bool{}
	for _, name := range slices.AppendSeq(append(slices.Clone(secretNames), "secrets"), maps.Keys(protectedNames())) {
		shapes[[3]byte{byte(len(name)), name[0] | 0x20, name[len(name)-1] | 0x20}] = true
	}
	return shapes
})

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// eachEntry is os.ReadDir with nothing allocated or sorted, which halves the time.
func eachEntry(dir string, visit func(name []byte, kind byte)) error {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	const lengthAt, kindAt, nameAt = 16, 18, 19 // in struct linux_dirent64
	for {
		n, err := unix.Getdents(fd, buffer[:])
		if n <= 0 {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			if name := rest[nameAt:][:bytes.IndexByte(rest[nameAt:], 0)]; string(name) != "." && string(name) != ".." {
				visit(name, rest[kindAt])
			}
		}
	}
}
