package resolver

import "github.com/Masterminds/semver/v3"

// Memory is a Source that is all in memory. Add each package's releases, newest first.
type Memory struct {
	candidates map[Package][]Candidate
	details    map[Package][]Details
}

// Add gives a package its next most preferred candidate.
func (m *Memory) Add(name Package, version *semver.Version, details Details) {
	if m.candidates == nil {
		m.candidates, m.details = map[Package][]Candidate{}, map[Package][]Details{}
	}
	m.candidates[name] = append(m.candidates[name], Candidate{Label: version.String(), Version: version, OnRequest: version.Prerelease() != ""})
	m.details[name] = append(m.details[name], details)
}

// Candidates implements Source.
func (m *Memory) Candidates(packages []Package) ([][]Candidate, error) {
	lists := make([][]Candidate, len(packages))
	for i, name := range packages {
		lists[i] = m.candidates[name]
	}
	return lists, nil
}

// Details implements Source.
func (m *Memory) Details(choices []Choice) ([]Details, error) {
	details := make([]Details, len(choices))
	for i, choice := range choices {
		details[i] = m.details[choice.Package][choice.Candidate]
	}
	return details, nil
}
