// Package lessons relates what is learnt in three layers: which lesson refines which, which belong
// one layer up, and what a new one may say. It does no I/O.
package lessons

import (
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/search"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
)

// Block is a lesson of a locked package.
type Block struct {
	// ID is the package's ref, or the key of one of the project's own, and the path in it.
	ID    string     `json:"id"`
	Layer lock.Layer `json:"layer"`
	skill.Lesson
	// Refines are the IDs of the blocks in lower layers with the same competence.
	Refines    []string   `json:"refines"`
	Provenance Provenance `json:"provenance"`

	Profession string `json:"-"`
}

// Provenance is where a block comes from. Its Path is from the repository's root, and its Digest is that file's.
type Provenance struct {
	Provider string       `json:"provider"`
	Source   string       `json:"source"`
	Revision string       `json:"revision"`
	Path     string       `json:"path"`
	Digest   store.Digest `json:"digest"`
}

// subject spells a competence one way.
func subject(competence string) string { return strings.ToLower(strings.TrimRight(competence, "/")) }

// ownedElsewhere reports whether a lesson names a customer or project, and another does not name the same.
func ownedElsewhere(l, other skill.Lesson) bool {
	return l.Customer+l.Project != "" && (search.Fold(l.Customer) != search.Fold(other.Customer) || search.Fold(l.Project) != search.Fold(other.Project))
}

// Layered sorts one profession's blocks by layer, and says what each refines.
func Layered(blocks []Block) {
	slices.SortStableFunc(blocks, func(a, b Block) int { return int(a.Layer - b.Layer) })
	lower, start := map[string][]string{}, 0
	for i := range blocks {
		for ; blocks[start].Layer < blocks[i].Layer; start++ {
			about := subject(blocks[start].Competence)
			lower[about] = append(lower[about], blocks[start].ID)
		}
		blocks[i].Refines = lower[subject(blocks[i].Competence)]
	}
}

// likeness is the share of two sets' items that both have (Jaccard's index).
func likeness(shared, a, b int) float64 { return float64(shared) / float64(max(a+b-shared, 1)) }

func setOf(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}
