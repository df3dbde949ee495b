package lock

import (
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
)

// Check returns a LOCK_OUTDATED error unless the lock pins exactly what the manifest asks for.
func (l *Lock) Check(m *Manifest) error {
	var lines []string
	for _, key := range sortedKeys(m.Skills) {
		if why := m.Mismatch(key, l.Skills[key]); why != "" {
			lines = append(lines, key+" "+why)
		}
	}
	for _, key := range sortedKeys(l.Skills) {
		if _, wanted := m.Skills[key]; !wanted {
			lines = append(lines, key+" is locked, but no longer asked for")
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return fault.New(fault.LockOutdated, "%s does not match %s", LockFile, ManifestFile).
		WithDetails(lines...).WithHint("run skillmoor lock, and commit %s", LockFile)
}

// Mismatch says why entry does not answer the manifest's request under key, or is empty.
func (m *Manifest) Mismatch(key string, entry Entry) string {
	request := m.Skills[key]
	if entry.Path == "" {
		return "is not locked"
	}
	if request.Path != "" || entry.IsPath() {
		if entry.IsPath() && entry.Path == request.Path {
			return ""
		}
		return "is locked to another folder or provider than the one asked for"
	}
	switch requirement := request.Requirement(); {
	case entry.Ref != request.Ref.Bare():
		return fmt.Sprintf("is locked as %s, but asked for as %s", entry.Ref, request.Ref.Bare())
	case !m.SameSource(entry):
		return fmt.Sprintf("is locked to %s, but %s is %s", entry.Source, entry.Ref.Provider, m.Providers[entry.Ref.Provider].Source.URL)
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
