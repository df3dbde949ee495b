package lock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
)

// Check returns a LOCK_OUTDATED error unless the lock pins exactly what the manifest asks
// for, and what that depends on.
func (l *Lock) Check(m *Manifest) error {
	_, lines := l.Compare(m)
	if len(lines) == 0 {
		return nil
	}
	return fault.New(fault.LockOutdated, "%s does not match %s", LockFile, ManifestFile).
		WithDetails(lines...).WithHint("run skillmoor lock, and commit %s", LockFile)
}

// Compare returns the sorted keys of the entries that answer the manifest, directly or as
// dependencies, and a line for each way in which the lock does not.
func (l *Lock) Compare(m *Manifest) (sound, differences []string) {
	seen := map[string]bool{}
	for queue := sortedKeys(m.Skills); len(queue) > 0; queue = queue[1:] {
		key := queue[0]
		if seen[key] {
			continue
		}
		seen[key] = true
		entry := l.Skills[key]
		if why := m.Mismatch(key, entry); why != "" {
			differences = append(differences, key+" "+why)
			continue
		}
		sound = append(sound, key)
		for _, needed := range sortedKeys(entry.Dependencies) {
			versions := entry.Dependencies[needed]
			if other, locked := l.Skills[needed]; locked && !other.Satisfies(versions) {
				differences = append(differences, fmt.Sprintf("%s needs %s %s, which is locked at %s", key, needed, versions, other.Label()))
			}
			queue = append(queue, needed)
		}
	}
	for _, key := range sortedKeys(l.Skills) {
		// The dependencies of an entry that is already reported need no line of their own.
		if !seen[key] && (len(differences) == 0 || len(l.Dependents(key)) == 0) {
			differences = append(differences, key+" is locked, but no longer asked for")
		}
	}
	slices.Sort(sound)
	return sound, differences
}

// Dependents returns the sorted keys of the entries that depend on one.
func (l *Lock) Dependents(key string) []string {
	var keys []string
	for other, entry := range l.Skills {
		if _, depends := entry.Dependencies[key]; depends {
			keys = append(keys, other)
		}
	}
	slices.Sort(keys)
	return keys
}

// Satisfies reports whether the entry will do for a dependent that asks for a range. A
// path skill always does: the project has put it in the dependency's place.
func (e Entry) Satisfies(versions Requirement) bool {
	return e.IsPath() || !versions.IsRange() || versions.Allows(e.Version)
}

// Mismatch says why entry is not one that the manifest allows under key, or is empty.
func (m *Manifest) Mismatch(key string, entry Entry) string {
	request, direct := m.Skills[key]
	switch requirement := request.Requirement(); {
	case entry.Path == "":
		return "is not locked"
	case direct && entry.IsPath() && entry.Path == request.Path:
		return ""
	case request.Path != "" || entry.IsPath():
		return "is locked to another folder or provider than the one asked for"
	case direct && entry.Ref != request.Ref.Bare():
		return fmt.Sprintf("is locked as %s, but asked for as %s", entry.Ref, request.Ref.Bare())
	case m.Providers[entry.Ref.Provider].Source.URL == "":
		return fmt.Sprintf("is locked to %s, which is not under [providers]", entry.Ref.Provider)
	case !m.SameSource(entry):
		return fmt.Sprintf("is locked to %s, but %s is %s", entry.Source, entry.Ref.Provider, m.Providers[entry.Ref.Provider].Source.URL)
	case !direct && entry.Requirement != "":
		return "is now only a dependency"
	case !direct && !m.Fits(Request{Ref: entry.Ref}, entry) && entry.Tag+entry.Branch != "":
		return "is pinned to a branch that " + entry.Ref.Provider + " does not follow"
	case !direct:
		return ""
	case entry.Requirement != requirement:
		return fmt.Sprintf("is locked for %q, but asked for as %q", entry.Requirement, requirement)
	case !m.Fits(request, entry):
		return fmt.Sprintf("is pinned to something that %s with %q does not allow", request.Ref.Bare(), requirement)
	}
	return ""
}

// SameSource reports whether entry comes from the repository that the manifest gives for its provider.
func (m *Manifest) SameSource(entry Entry) bool {
	provider, known := m.Providers[entry.Ref.Provider]
	if entry.Source == provider.Source.URL {
		return known
	}
	locked, err := source.Parse(entry.Source, m.dir)
	return known && err == nil && locked.Same(provider.Source)
}

// Fits reports whether the pin in entry is one that the request allows.
func (m *Manifest) Fits(request Request, entry Entry) bool {
	followed := m.Providers[request.Ref.Provider].Branch
	switch {
	case request.Ref.IsPath() && request.Ref.Path() != entry.Path:
		return false
	case request.Rev != "":
		// A full id is never a tag's name, or a lock could pass any commit off as it.
		return entry.Tag == request.Rev && !plumbing.IsHash(request.Rev) ||
			IsCommitID(request.Rev) && strings.HasPrefix(entry.Revision, strings.ToLower(request.Rev))
	case request.Branch != "":
		return entry.Branch == request.Branch
	case entry.Tag == "" && followed != "" && entry.Branch != followed:
		return false
	case request.Ref.Range != "":
		return request.Requirement().Allows(entry.Version)
	}
	return entry.Tag != "" || entry.Branch != ""
}

// IsCommitID reports whether rev looks like a commit id or, as git allows, the start of one.
func IsCommitID(rev string) bool {
	return 4 <= len(rev) && len(rev) <= 40 && strings.Trim(rev, "0123456789abcdefABCDEF") == ""
}
