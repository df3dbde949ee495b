package registry

import (
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// Surroundings are what a skill refers to outside its own folder.
type Surroundings struct {
	// Parent is the path of the skill that it is nested in.
	Parent string
	// Needs are the names of other skills that it refers to.
	Needs []string
	// Outside are the paths of other files that it refers to, which are not installed with it.
	Outside []string
}

// Surroundings looks up what a skill found below a folder refers to.
func (o *Offer) Surroundings(within string) (Surroundings, error) {
	s := o.Snapshot
	v, err := s.survey(within)
	if err != nil {
		return Surroundings{}, err
	}
	enclosing := func(name string) string {
		for ; v.byPath()[name] == nil; name = path.Dir(name) {
			if name == "." {
				return ""
			}
		}
		return name
	}
	found := Surroundings{Needs: slices.Clone(o.Needs)}
	if o.Path != "." {
		found.Parent = enclosing(path.Dir(o.Path))
	}
	for _, reference := range o.References {
		target, err := s.resolve(o.Path + "/" + reference)
		if err != nil && !leadsNowhere(err) {
			return found, err
		}
		if err != nil || strings.HasPrefix(target.path+"/", o.Path+"/") {
			continue
		}
		if home := enclosing(target.path); home != "" && home != "." {
			found.Needs = append(found.Needs, skill.NameOfFolder(home))
		} else {
			found.Outside = append(found.Outside, target.path)
		}
	}
	slices.Sort(found.Needs)
	slices.Sort(found.Outside)
	found.Needs, found.Outside = slices.Compact(found.Needs), slices.Compact(found.Outside)
	return found, nil
}

// Notes returns the warnings about a skill, each naming it.
func (o *Offer) Notes(around Surroundings) []fault.Warning {
	warnings := slices.Clone(o.Warnings)
	if len(around.Outside) > 0 {
		warnings = append(warnings, fault.Warn("reference-outside-skill", "it refers to %s, which is not installed with it", strings.Join(around.Outside, ", ")))
	}
	for i := range warnings {
		warnings[i].Message = o.Snapshot.folderLabel(o.Path) + ": " + warnings[i].Message
	}
	return warnings
}

func (s *Snapshot) folderLabel(dir string) string {
	if dir == "." {
		return s.rootName
	}
	return dir
}
