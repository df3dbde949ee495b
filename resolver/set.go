package resolver

import (
	"iter"
	"math/bits"
	"slices"
)

// set is some of the outcomes for one package: each of its candidates, and that it is left
// out. Ranges cannot be intersected or negated, but sets of the versions that exist can.
//
// With "left out" as an outcome, PubGrub's positive and negative terms are both just sets.
// A set is never changed once it is shared.
type set []uint64

// absent is the bit of the outcome that the package is left out. Candidate i is bit i+1.
const absent = -1

func emptySet(candidates int) set { return make(set, candidates/64+1) }

func (s set) add(outcome int)      { s[(outcome+1)/64] |= 1 << ((outcome + 1) % 64) }
func (s set) has(outcome int) bool { return s[(outcome+1)/64]&(1<<((outcome+1)%64)) != 0 }

func (s set) combine(other set, op func(a, b uint64) uint64) set {
	result := make(set, len(s))
	for i := range s {
		result[i] = op(s[i], other[i])
	}
	return result
}

func (s set) and(other set) set { return s.combine(other, func(a, b uint64) uint64 { return a & b }) }
func (s set) or(other set) set  { return s.combine(other, func(a, b uint64) uint64 { return a | b }) }
func (s set) minus(other set) set {
	return s.combine(other, func(a, b uint64) uint64 { return a &^ b })
}

func (s set) within(other set) bool {
	for i := range s {
		if s[i]&^other[i] != 0 {
			return false
		}
	}
	return true
}

func (s set) meets(other set) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) empty() bool { return !s.meets(s) }

func (s set) equal(other set) bool { return slices.Equal(s, other) }

// candidates yields the candidates in the set, the most preferred first.
func (s set) candidates() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if outcome := i*64 + bits.TrailingZeros64(word) - 1; outcome != absent && !yield(outcome) {
					return
				}
			}
		}
	}
}
