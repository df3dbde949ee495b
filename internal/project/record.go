package project

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// stateDir holds what belongs to this checkout. Deleting it loses no pin.
const (
	stateDir   = ".skillmoor"
	recordFile = "installed.json"
)

// record says which folders skillmoor owns, by label.
type record map[string]owned

// owned is a folder that skillmoor wrote or adopted.
type owned struct {
	content
	// Previous is what the folder held before a swap that may not have finished.
	Previous *content `json:"previous,omitempty"`
	// Link is the working copy that it is a symlink to.
	Link        string    `json:"link,omitempty"`
	Stamp       string    `json:"stamp"`
	InstalledAt time.Time `json:"installed_at"`
}

// content identifies the files of a folder.
type content struct {
	Digest      store.Digest `json:"digest"`
	Executables []string     `json:"executables,omitempty"`
}

// is reports whether the files are exactly this content.
func (c content) is(files store.Listing) bool {
	if !store.HasExecutableBit {
		files = files.WithExecutables(c.Executables)
	}
	return files.Digest() == c.Digest
}

// underlies reports whether the files are this content but for what is nobody's work:
// file modes, and Python's bytecode.
func (c content) underlies(files store.Listing) bool {
	files = files.WithExecutables(c.Executables)
	return files.Digest() == c.Digest || withoutBytecode(files).Digest() == c.Digest
}

// Python leaves a number after one that it did not finish, and Numba has its own.
var isBytecode = text.Pattern(`\.(?:py[co](?:\.\d+)?|nb[ic])$`)

// withoutBytecode returns the other files, in the same memory.
func withoutBytecode(files store.Listing) store.Listing {
	return slices.DeleteFunc(files, func(f store.File) bool { return bytecodeDir(f.Path) != "" })
}

// bytecodeDir returns the __pycache__ folder that a file of bytecode is in, or "".
func bytecodeDir(name string) string {
	const dir = "__pycache__"
	if before, _, found := strings.Cut("/"+name, "/"+dir+"/"); found && isBytecode().MatchString(name) {
		return strings.TrimPrefix(before+"/"+dir, "/")
	}
	return ""
}

type recordFormat struct {
	Version int    `json:"version"`
	Folders record `json:"folders"`
}

// readRecord returns the record. One that is absent or damaged owns nothing, which is safe.
func (p *Project) readRecord() (record, error) {
	data, err := p.readFile(filepath.Join(stateDir, recordFile))
	var file recordFormat
	if json.Unmarshal(data, &file) != nil || file.Version != 1 || file.Folders == nil {
		return record{}, err
	}
	return file.Folders, nil
}

func (p *Project) writeRecord(t *transaction, r record) error {
	dir, err := p.stateFolder(t)
	if err != nil {
		return err
	}
	data, _ := json.MarshalIndent(recordFormat{1, r}, "", " ") // plain data always encodes
	return t.write(filepath.Join(dir, recordFile), append(data, '\n'), rebuildable)
}

// stateFolder makes .skillmoor. Its scratch space is emptied freely, so it is never a symlink.
func (p *Project) stateFolder(t *transaction) (string, error) {
	dir := filepath.Join(p.root, stateDir)
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return "", fault.New(fault.ProjectInvalid, "this must be a plain folder").At(stateDir, 0).WithHint("delete it; no pin is lost")
	}
	return dir, t.write(filepath.Join(dir, ".gitignore"), []byte("*\n"), rebuildable)
}

// stampOf returns a value that changes whenever a file in dir does, without reading any.
// It lets install skip work. It is never the grounds for deleting anything.
func stampOf(dir string) (string, error) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return "", err
	}
	var lines []byte
	err := store.Walk(dir, func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil {
			lines = fmt.Appendf(lines, "%s %s\n", store.StampOf(info), name)
		}
		return err
	})
	return store.DigestOf(lines).Hex()[:32], err
}
