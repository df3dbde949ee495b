package lessons

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Draft is a valid lesson that is to be proposed.
type Draft struct {
	skill.Lesson
	// Content is the whole file, as it will be committed.
	Content string
}

// NewDraft validates a lesson. name is what messages call it.
func NewDraft(name string, data []byte) (*Draft, error) {
	if problem, ok := errors.AsType[*skill.Problem](skill.CheckSize(name, int64(len(data)))); ok {
		return nil, problem.Fault()
	}
	var errs []error
	for _, f := range skill.CheckLesson(name, data) {
		errs = append(errs, fault.New(fault.ManifestInvalid, "%s", f.Message).At(f.File, f.Line).WithHint("skillmoor schema lesson describes the frontmatter"))
	}
	d := &Draft{Content: strings.TrimSpace(text.Decode(data)) + "\n"}
	// Once merged, it would keep everyone from updating the package.
	for _, f := range audit.HiddenIn(name, text.Decode(data)) {
		errs = append(errs, fault.New(fault.AuditFailed, "%s", f.Message).At(f.File, f.Line).WithHint("remove those characters"))
	}
	d.Lesson, _ = skill.ReadLesson(name, data) // it asks less than the check
	return d, errors.Join(errs...)
}

// Duplicate is a lesson that says what a draft does.
type Duplicate struct {
	// Path is from its package, as update_of takes it.
	Path       string  `json:"path"`
	Title      string  `json:"title"`
	Similarity float64 `json:"similarity"`
	// Identical is set if it is the draft itself.
	Identical bool `json:"identical"`
}

const duplicate = 0.6

// Place returns the file that the draft becomes among a package's lessons, or else the one that it repeats.
func (d *Draft) Place(existing map[string][]byte) (file string, repeats *Duplicate, err error) {
	files := slices.Sorted(maps.Keys(existing))
	if file, err = d.replaced(files, existing); err != nil {
		return "", nil, err
	}
	title := setOf(search.Words(d.Title))
	for _, other := range files {
		l, err := skill.ReadLesson(other, existing[other])
		if err != nil || subject(l.Competence) != subject(d.Competence) || ownedElsewhere(l, d.Lesson) && ownedElsewhere(d.Lesson, l) {
			continue
		}
		words := setOf(search.Words(l.Title))
		score := likeness(len(title)+len(words)-len(setOf(slices.Concat(title, words))), len(title), len(words))
		identical := string(existing[other]) == d.Content
		switch {
		case score < duplicate:
		case other == file && !identical:
			return file, nil, nil
		case repeats == nil || identical || rounded(score) > repeats.Similarity:
			repeats = &Duplicate{other, l.Title, rounded(score), identical}
		}
	}
	if repeats != nil {
		return "", repeats, nil
	}
	return cmp.Or(file, d.freeName(files)), nil, nil
}

// replaced returns the file that update_of names, if it is set.
func (d *Draft) replaced(files []string, existing map[string][]byte) (string, error) {
	if d.UpdateOf == "" {
		return "", nil
	}
	i := slices.IndexFunc(files, func(file string) bool { return Stem(file) == Stem(d.UpdateOf) })
	if i < 0 {
		return "", fault.New(fault.NotFound, "update_of is %s, and the package has no such lesson", d.UpdateOf).
			WithHint("%s", text.Suggest(d.UpdateOf, files, "leave it out for a new lesson"))
	}
	if old, _ := skill.ReadLesson(files[i], existing[files[i]]); ownedElsewhere(old, d.Lesson) {
		return "", fault.New(fault.WouldOverwrite, "update_of is %s, which is another customer's or project's lesson", files[i]).WithHint("give the same customer and project, or leave it out for a new lesson")
	}
	return files[i], nil
}

func (d *Draft) freeName(files []string) string {
	dir, name := skill.LessonsDir, skill.LegalName(d.Title)
	if len(files) > 0 { // in its own letter case
		dir = path.Dir(files[0])
	}
	mayBeReserved := !strings.Contains(name, "-") && len(name) <= len("readme") // Windows cannot hold con.md, and a README is no lesson
	if mayBeReserved || slices.ContainsFunc(files, func(file string) bool { return Stem(file) == name }) {
		name += "-" + d.mark("")[:6]
	}
	return dir + "/" + name + ".md"
}

// Stem returns what tells a lesson's file from the others of its package.
func Stem(file string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(file, `\`, "/"))), ".md")
}

// Branch is the same for every try at one proposal, and says nothing of it. What it replaces counts, so that going back to an earlier text is a new one.
func (d *Draft) Branch(base, dir string, replaces []byte) string {
	return "lesson-" + d.mark(base + "\n" + dir + "\n" + string(replaces))[:12]
}

func (d *Draft) mark(place string) string {
	return store.DigestOf(fmt.Append(nil, place, "\n", d.Content)).Hex()
}

// Headline is the subject of the commit and the request. It has the file's name rather than
// the title, in which a forge would obey "fixes #1", and not even that if it is private.
func (d *Draft) Headline(file string, private []string) string {
	verb := "Add"
	if d.UpdateOf != "" {
		verb = "Update"
	}
	if Holds(file, append([]string{d.Customer, d.Project}, private...)) != nil {
		return verb + " a lesson"
	}
	return verb + " the lesson " + skill.LegalName(Stem(file))
}
