package importer

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

type vercelEntry struct {
	Source, SourceType, SourceURL, Ref, SkillPath string
	// The project's lock has the first, and the user's the second.
	ComputedHash, SkillFolderHash string
}

var unsafeInFolder = text.Pattern(`[^a-z0-9._]+`)

func (f *Found) readVercel(place Place) error {
	file, newest := "skills-lock.json", 1
	if place.Global {
		file, newest = ".agents/.skill-lock.json", 3
	}
	content, found, err := f.open(place, file)
	if !found {
		return err
	}
	var lock struct {
		Version         int
		LockfileVersion json.RawMessage
		Skills          map[string]vercelEntry
	}
	err = json.Unmarshal([]byte(content), &lock)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case lock.LockfileVersion != nil:
		f.skip(Vercel, file, "it has a lockfileVersion, so it belongs to another tool than Vercel's skills, whose format skillmoor does not read")
		return nil
	case malformed:
		return invalid(file, 1+strings.Count(content[:syntax.Offset], "\n"), "this is not valid JSON: %v", err)
	case err != nil || lock.Version == 0:
		return invalid(file, 0, "this is not a lock of Vercel's skills, which has a version and a table of skills")
	case lock.Version > newest:
		return invalid(file, 0, "this has version %d, and skillmoor reads up to version %d", lock.Version, newest)
	}
	for _, name := range slices.Sorted(maps.Keys(lock.Skills)) {
		entry := lock.Skills[name]
		s := Skill{
			Tool: Vercel, Name: strings.Trim(unsafeInFolder().ReplaceAllString(strings.ToLower(name), "-"), ".-"),
			Source: cmp.Or(entry.SourceURL, entry.Source), Local: entry.SourceType == "local", Path: folderOf(entry.SkillPath), Ref: entry.Ref,
		}
		if s.Hash = cmp.Or(entry.ComputedHash, entry.SkillFolderHash); len(s.Hash) != 2*sha256.Size {
			s.Tree, s.Hash = s.Hash, ""
		}
		if entry.SourceType == "gitlab" && !source.IsURL(s.Source) {
			s.Source = "https://gitlab.com/" + s.Source
		}
		switch {
		case s.Name == "": // which would mean all of the repository's
			f.skip(Vercel, name, "its name leaves nothing for a folder; skillmoor add pins it")
		case slices.Contains([]string{"github", "gitlab", "git", "local", ""}, entry.SourceType):
			f.Skills = append(f.Skills, s)
		default:
			f.skip(Vercel, name, "it comes from %s (%s), not from a git repository", source.Redact(entry.Source), entry.SourceType)
		}
	}
	return nil
}

// File is a regular file of a skill, as git stores it.
type File struct {
	Path    string
	Content []byte
}

// HasHash reports whether Vercel's skills records this hash for the files: as they are, or as
// git checks them out on Windows.
func HasHash(files []File, recorded string) bool {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return strings.Contains("/"+f.Path, "/node_modules/") })
	order := collate.New(language.Und) // JavaScript's localeCompare
	slices.SortStableFunc(files, func(a, b File) int { return order.CompareString(a.Path, b.Path) })
	plain, windows := sha256.New(), sha256.New()
	for _, f := range files {
		_, _ = plain.Write(append([]byte(f.Path), f.Content...)) // a hash never fails
		if !bytes.ContainsAny(f.Content, "\x00\r") {
			f.Content = bytes.ReplaceAll(f.Content, []byte("\n"), []byte("\r\n"))
		}
		_, _ = windows.Write(append([]byte(f.Path), f.Content...))
	}
	return recorded == hex.EncodeToString(plain.Sum(nil)) || recorded == hex.EncodeToString(windows.Sum(nil))
}

// Omits reports whether an installer leaves a file of a skill out of its copies.
func Omits(name string) bool {
	return path.Base(name) == "metadata.json" || strings.Contains("/"+name, "/__pycache__/") || strings.Contains("/"+name, "/__pypackages__/")
}
