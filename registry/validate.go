package registry

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/lock"
)

// Validate applies the strict rules to the skill at a path or, if that is not one, to
// every skill below it. It returns their paths, and findings with paths from the root.
func (s *Snapshot) Validate(within string) (skills []string, findings []skill.Finding, err error) {
	v, err := s.survey(within)
	if err != nil {
		return nil, nil, err
	}
	places := v.byPath()[v.within]
	if places == nil || within == "." {
		places = v.proper()
	}
	for _, p := range places {
		found, err := s.validate(p)
		if err != nil {
			return nil, nil, err
		}
		skills, findings = append(skills, p.dir.path), append(findings, found...)
	}
	data, err := s.ReadFile(path.Join(within, NoticesFile))
	if err == nil {
		_, err = ParseNotices(data)
	}
	found, err := findingOf(err)
	for i := range found {
		found[i].File = path.Join(within, NoticesFile)
	}
	findings = append(findings, found...)
	slices.SortStableFunc(findings, func(a, b skill.Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return skills, findings, err
}

func (s *Snapshot) validate(p *place) (findings []skill.Finding, err error) {
	dir := p.dir.path
	for _, manifest := range p.manifests {
		// A CANarchy manifest says what the frontmatter would.
		if name := path.Base(manifest.path); skill.IsMarkdown(name) && p.canarchy == nil {
			if findings, err = s.checkMarkdown(dir, manifest); err != nil {
				return findingOf(s.explain(err))
			}
			if name != skill.Markdown {
				findings = append(findings, skill.Finding{File: manifest.path, Line: 1, Message: "the file must be named " + skill.Markdown})
			}
		}
	}
	offer, err := s.read(p)
	if err == nil {
		findings = append(findings, checkManifest(offer)...)
		_, err = offer.Listing()
	}
	if err == nil && offer.Kind == skill.KindPolicyPack {
		err = s.checkPolicy(path.Join(dir, lock.PolicyFile))
	}
	if err == nil && offer.Kind == skill.KindContext {
		var found []skill.Finding
		found, err = s.checkLessons(p.dir)
		findings = append(findings, found...)
	}
	refused, err := findingOf(s.explain(err))
	// What cannot be read at all has usually been found above.
	return append(findings, slices.DeleteFunc(refused, func(f skill.Finding) bool {
		return slices.ContainsFunc(findings, func(known skill.Finding) bool { return known.File == f.File && known.Line == f.Line })
	})...), err
}

func (s *Snapshot) checkLessons(dir node) (findings []skill.Finding, err error) {
	files, err := s.files(dir)
	for _, f := range files {
		if err == nil && skill.IsLesson(f.name) {
			var data []byte
			if data, err = s.readManifest(f.node); err == nil {
				findings = append(findings, skill.CheckLesson(f.path, data)...)
			}
		} else if strings.HasPrefix(f.name, skill.LessonsDir+"/") && strings.Count(f.name, "/") > 1 && strings.HasSuffix(f.name, ".md") {
			findings = append(findings, skill.Finding{File: f.path, Line: 1, Message: "only the files right in lessons/ are lessons", Advice: true})
		}
	}
	return findings, err
}

func (s *Snapshot) checkPolicy(file string) error {
	data, err := s.ReadFile(file)
	if err == nil && data == nil {
		return fault.New(fault.ManifestInvalid, "a policy-pack needs this file, with a [policy] table").At(file, 0)
	} else if err == nil {
		_, err = lock.ParsePolicy(file, data)
	}
	return err
}

func (s *Snapshot) checkMarkdown(dir string, manifest node) ([]skill.Finding, error) {
	data, err := s.readManifest(manifest)
	if err != nil {
		return nil, err
	}
	folder := path.Base(dir)
	if dir == "." { // a clone's folder can have any name
		folder = ""
	}
	var waiting []error
	findings := skill.Check(folder, data, func(target string) bool {
		_, err := s.resolve(dir + "/" + target)
		waiting = append(waiting, err)
		return !leadsNowhere(err)
	})
	for i := range findings {
		findings[i].File = manifest.path
	}
	return findings, onlyPending(waiting...)
}

// checkManifest finds what tolerant reading lets pass in a skill.toml.
func checkManifest(offer *Offer) []skill.Finding {
	var findings []skill.Finding
	report := func(line int, message string) {
		findings = append(findings, skill.Finding{File: offer.ManifestPath, Line: line, Message: message})
	}
	for _, lapse := range offer.Lapses {
		report(lapse.Line, lapse.Message)
	}
	for _, name := range slices.Sorted(maps.Keys(offer.Dependencies)) {
		dependency := offer.Dependencies[name]
		if _, err := lock.ParseDependency(name, dependency); err != nil {
			report(dependency.Line, "the dependency "+name+" cannot be read: "+err.Error())
		}
		if src, err := source.Parse(dependency.Git, ""); dependency.Git != "" && (err != nil || src.HadSecret) {
			report(dependency.Line, "the git of "+name+" must be a repository's URL, without a login")
		}
	}
	return findings
}

// findingOf turns an error about a file into a finding. Any other error stays one.
func findingOf(err error) ([]skill.Finding, error) {
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.File != "" {
		return []skill.Finding{{File: failure.File, Line: failure.Line, Message: failure.Message}}, nil
	}
	return nil, err
}
