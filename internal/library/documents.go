package library

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/asjson"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/schemas"
)

// The types of document.
const (
	ownSchema       = "skillmoor"
	projectDocument = "project"
	packageDocument = "package"
)

// Documents is one document, or else a list of them.
type Documents struct {
	*Document
	// Content is the document as JSON.
	Content json.RawMessage `json:"content,omitempty"`
	List    []Document      `json:"documents"`
}

// Document is a JSON Schema of skillmoor's, or a structured file of the project or of a locked package.
type Document struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Format string `json:"format"`

	folder string // what its ID may be given without
	read   func() ([]byte, error)
}

// Documents returns the document of a type with an id or, with no id, lists those of the
// type. A type may be left out, or be one of the folders in schema_dirs. An id is only ever
// compared with the list, and may leave out that folder and its extension.
func (r *Reader) Documents(ctx context.Context, kind, id string) (*Documents, error) {
	list, err := r.documents(ctx, kind, id)
	if err != nil {
		return nil, err
	}
	if id == "" {
		return &Documents{List: list}, nil
	}
	d, err := choose(list, id)
	if err != nil {
		return nil, err
	}
	data, err := d.read()
	if err != nil {
		return nil, err
	}
	content, err := asjson.File("."+d.Format, data)
	if err != nil {
		return nil, fault.New(fault.ManifestInvalid, "this is not valid %s: %v", strings.ToUpper(d.Format), err).At(d.ID, 0)
	}
	return &Documents{Document: &d, Content: content}, nil
}

func choose(list []Document, id string) (Document, error) {
	var ids, near []string
	var chosen Document
	for _, d := range list {
		if ids = append(ids, d.ID); d.ID == id {
			return d, nil
		}
		short := strings.TrimPrefix(d.ID, d.folder+"/")
		if slices.Contains([]string{short, strings.TrimSuffix(short, path.Ext(short)), strings.TrimSuffix(d.ID, path.Ext(d.ID))}, id) {
			chosen, near = d, append(near, d.ID)
		}
	}
	switch len(near) {
	case 0:
		return chosen, fault.New(fault.NotFound, "there is no document %s", id).WithHint("%s", text.Suggest(id, ids, "leave out the id for the list"))
	case 1:
		return chosen, nil
	}
	return chosen, fault.New(fault.Ambiguous, "%s may be any of %s", id, strings.Join(near, ", ")).WithHint("give the whole id")
}

func (r *Reader) documents(ctx context.Context, kind, id string) (list []Document, err error) {
	if kind == "" || kind == ownSchema {
		for _, name := range schemas.Names() {
			list = append(list, Document{Type: ownSchema, ID: name, Format: "json", read: func() ([]byte, error) { return schemas.Read(name) }})
		}
		if kind == ownSchema || slices.Contains(schemas.Names(), id) {
			return list, nil
		}
	}
	s, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	dirs := s.Manifest().SchemaDirs
	known := kind == "" || kind == projectDocument || kind == packageDocument
	for _, dir := range dirs {
		if kind == "" || kind == projectDocument || kind == dir || kind == strings.TrimLeft(path.Base(dir), "_.") {
			found, err := s.documentsIn(dir)
			if errors.Is(err, fs.ErrNotExist) {
				r.warn(fault.Warn("no-schema-dir", "%s is in schema_dirs, but there is no such folder", dir))
			} else if err != nil {
				return nil, err
			}
			list, known = append(list, found...), true
		}
	}
	if !known {
		return nil, oneOf("type", kind, append([]string{ownSchema, projectDocument, packageDocument}, dirs...))
	}
	if kind == "" || kind == packageDocument {
		found, err := r.packageDocuments(ctx, id)
		return append(list, found...), err
	}
	return list, nil
}

// documentsIn lists a folder of the project. A pull request can name any folder, so what git
// ignores or what commonly holds secrets is left out, and no symlink is followed.
func (s *state) documentsIn(dir string) (list []Document, err error) {
	const most = 20_000
	isPrivate := func(name string) bool {
		name = strings.ToLower(name)
		return strings.HasPrefix(name, ".") || strings.Contains(name, "secret") || strings.Contains(name, "credential") || strings.Contains(name, ".local.")
	}
	home, err := s.Inside(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(strings.Split(s.Label(home), "/"), isPrivate) {
		return nil, fault.New(fault.PermissionDenied, "%s is in schema_dirs, but hidden and secret folders are never served", dir).WithHint("move the documents to another folder")
	}
	seen, ignored := 0, s.Ignores()
	err = fs.WalkDir(os.DirFS(home), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
			return err
		case seen > most:
			return fault.New(fault.LimitExceeded, "%s has more than the limit of 20,000 files for a folder in schema_dirs", dir)
		case name != "." && entry.IsDir() && (isPrivate(entry.Name()) || ignored(filepath.Join(home, name), true)):
			return fs.SkipDir
		case entry.Type().IsRegular() && asjson.Format(name) != "" && !isPrivate(entry.Name()) && !ignored(filepath.Join(home, name), false):
			id := dir + "/" + name
			list = append(list, Document{projectDocument, id, asjson.Format(name), dir, func() ([]byte, error) { return readIn(home, name, id) }})
		}
		return nil
	})
	return list, err
}

func readIn(dir, name, id string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, skill.MaxManifest+1))
	if len(data) > skill.MaxManifest {
		return nil, documentTooLarge(id)
	}
	return data, err
}

func documentTooLarge(id string) error {
	return fault.New(fault.LimitExceeded, "%s is larger than the limit of 4 MiB for one document", id)
}

// packageDocuments lists those of the package that an id starts with, or with no id those of all.
func (r *Reader) packageDocuments(ctx context.Context, id string) ([]Document, error) {
	pins := r.current.Pins()
	if key, _, _ := strings.Cut(id, "/"); id != "" {
		pins = slices.DeleteFunc(slices.Clone(pins), func(pin project.Pin) bool { return pin.Key != key })
	}
	lists, errs := registry.EachAlone(ctx, pins, func(pin project.Pin) (list []Document, _ error) {
		pkg, err := r.serve(ctx, pin)
		if err != nil {
			return nil, err
		}
		for _, file := range pkg.Files {
			if id := pin.Key + "/" + file; asjson.Format(file) != "" {
				list = append(list, Document{Type: packageDocument, ID: id, Format: asjson.Format(file), read: func() ([]byte, error) {
					if pkg.Size(file) > skill.MaxManifest {
						return nil, documentTooLarge(id)
					}
					return pkg.File(ctx, file)
				}})
			}
		}
		return list, nil
	})
	if id != "" {
		return slices.Concat(lists...), errors.Join(errs...)
	}
	for _, failure := range fault.List(errors.Join(errs...)) {
		r.warn(fault.Warn("unreadable-skill", "%s", failure.Headline()).WithHint("%s", failure.Hint))
	}
	return slices.Concat(lists...), nil
}
