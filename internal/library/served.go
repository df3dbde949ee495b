package library

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"sort"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// What every host of the skills extension must take, and so the most that is offered through it.
const maxExtensionFiles, maxExtensionBytes = 512, 16 << 20

// Served is a locked package whose files may be handed out.
type Served struct{ *project.Package }

// uriOf returns the resource for a file of a locked package, or for its folder if file is empty.
// Hosts require the folder to have the skill's name, which its key need not be.
func uriOf(provider, key, name, file string) string {
	parts := []string{cmp.Or(provider, "local"), key}
	if name != key {
		parts = append(parts, name)
	}
	if file != "" {
		parts = append(parts, strings.Split(file, "/")...)
	}
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(url.QueryEscape(part), "+", "%20")
	}
	return "skill://" + strings.Join(parts, "/")
}

// URI returns the resource for one of the package's files or folders.
func (s *Served) URI(path string) string { return uriOf(s.Provider, s.Name, s.Skill.Name, path) }

// EntryURI returns the resource that an agent reads first.
func (s *Served) EntryURI() string { return s.URI(cmp.Or(s.Skill.Entry, s.Skill.Manifest)) }

// File returns one of the package's files, or SKILL_NOT_FOUND.
func (s *Served) File(ctx context.Context, path string) ([]byte, error) {
	if _, found := slices.BinarySearch(s.Files, path); !found {
		return nil, fault.New(fault.NotFound, "%s has no file %s", s.Name, path)
	}
	data, err := s.Read(ctx, path, maxExtensionBytes)
	if data == nil && err == nil {
		return nil, fault.New(fault.LimitExceeded, "%s of %s is larger than the limit of 16 MiB for one resource", path, s.Name).
			WithHint("skillmoor fetch %s gives a path to it", text.Arg(s.Name))
	}
	return data, err
}

// Serving says how MCP carries a package. Its files are resources in any case.
type Serving struct {
	URI string `json:"uri"`
	// Extension is whether the skills extension lists it, and WhyNot the reason if it does not.
	Extension bool   `json:"skills_extension"`
	WhyNot    string `json:"skills_extension_reason,omitempty"`

	Frontmatter json.RawMessage `json:"-"`
}

// Serving returns how the package is carried.
func (s *Served) Serving(ctx context.Context) (*Serving, error) {
	var size int64
	for _, file := range s.Files {
		size += s.Size(file)
	}
	serving := &Serving{URI: s.EntryURI()}
	markdown, err := s.Read(ctx, skill.Markdown, skill.MaxManifest)
	switch {
	case err != nil:
		return nil, err
	case markdown == nil:
		serving.WhyNot = "it has no " + skill.Markdown
	case len(s.Files) > maxExtensionFiles || size > maxExtensionBytes:
		serving.WhyNot = fmt.Sprintf("it has %d files of %d bytes, and hosts need take only 512 files and 16 MiB", len(s.Files), size)
	default:
		if serving.Frontmatter, err = skill.Frontmatter(markdown, s.Skill.Name); err != nil {
			serving.WhyNot = err.Error()
		}
	}
	serving.Extension = serving.WhyNot == ""
	return serving, nil
}

func quarantined(pkg *project.Package) error {
	return fault.New(fault.PolicyViolation, "%s is %s", pkg.Name, pkg.Notice).WithHint("skillmoor resolve %s shows its other versions", text.Arg(pkg.Ref))
}

func (r *Reader) serve(ctx context.Context, pin project.Pin) (*Served, error) {
	pkg, err := r.current.Open(ctx, pin)
	if err != nil {
		return nil, err
	}
	if err := r.current.admit(pkg); err != nil {
		return nil, err
	}
	return &Served{pkg}, nil
}

func (s *state) admit(pkg *project.Package) error {
	if pkg.Notice.Status == registry.Quarantined {
		return quarantined(pkg)
	}
	return s.Admit(pkg)
}

// Locate returns the package that a URI is in, and the path in it, which need not exist.
// A URI is only ever compared with the lock: no part of it reaches the disk.
func (r *Reader) Locate(ctx context.Context, uri string) (*Served, string, error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, "", err
	}
	unknown := fault.New(fault.NotFound, "no locked skill has the resource %s", uri)
	rest, isSkill := strings.CutPrefix(uri, "skill://")
	rest, err = url.PathUnescape(strings.TrimSuffix(rest, "/"))
	parts := strings.Split(rest, "/")
	if !isSkill || err != nil || len(parts) < 2 {
		return nil, "", unknown
	}
	pin, locked := s.Pin(parts[1])
	if !locked || pin.Key != parts[1] || !strings.EqualFold(parts[0], cmp.Or(pin.Ref.Provider, "local")) {
		return nil, "", unknown
	}
	served, err := r.serve(ctx, pin)
	if err != nil {
		return nil, "", err
	}
	if parts = parts[2:]; served.Skill.Name != pin.Key {
		if len(parts) == 0 || parts[0] != served.Skill.Name {
			return nil, "", unknown
		}
		parts = parts[1:]
	}
	return served, strings.Join(parts, "/"), nil
}

// Shelved is a locked package, or why it cannot be served.
type Shelved struct {
	project.Pin
	Served  *Served
	Serving *Serving
	Err     error
}

// Shelf returns at most limit of the locked packages whose keys come after one, and whether there are more.
func (r *Reader) Shelf(ctx context.Context, after string, limit int) (shelf []Shelved, more bool, err error) {
	s, err := r.open(ctx)
	if err != nil {
		return nil, false, err
	}
	pins := s.Pins()
	pins = pins[sort.Search(len(pins), func(i int) bool { return pins[i].Key > after }):]
	shelf, err = registry.Each(ctx, pins[:min(len(pins), limit)], func(pin project.Pin) (item Shelved, _ error) {
		item.Pin = pin
		if item.Served, item.Err = r.serve(ctx, pin); item.Err == nil {
			item.Serving, item.Err = item.Served.Serving(ctx)
		}
		return item, nil
	})
	return shelf, len(pins) > limit, err
}

// Heading is a locked package in brief.
type Heading struct {
	search.Card
	URI string
}

// Headings lists the locked packages that can be served, without opening them.
func (r *Reader) Headings(ctx context.Context) (headings []Heading, err error) {
	records, _, err := r.lockedRecords(ctx)
	for _, record := range records {
		if at := record.Location; err == nil && at.Releases[0].Trust != lock.Quarantined {
			headings = append(headings, Heading{record.Card, uriOf(at.Provider, at.Key, record.Name, record.Entry)})
		}
	}
	return headings, err
}

// LockFile returns skills.lock as it is on disk.
func (r *Reader) LockFile(ctx context.Context) ([]byte, error) {
	s, err := r.open(ctx)
	if err == nil && s.LockFile() == nil {
		err = fault.New(fault.NotFound, "there is no %s", lock.LockFile).WithHint("start with skillmoor add SOURCE")
	}
	if err != nil {
		return nil, err
	}
	return s.LockFile(), nil
}
