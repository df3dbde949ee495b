package resolver

// agenda is packages in the order that they are to be decided in. It remembers how far none
// is undecided, so that deciding them all does not take the square of their number.
type agenda struct {
	packages []*pkg
	places   map[*pkg]int
	settled  int
}

func (a *agenda) add(p *pkg) {
	if a.places == nil {
		a.places = map[*pkg]int{}
	}
	a.places[p], a.packages = len(a.packages), append(a.packages, p)
}

// reopen notes that a package may have become undecided.
func (a *agenda) reopen(p *pkg) {
	if place, listed := a.places[p]; listed {
		a.settled = min(a.settled, place)
	}
}

// next returns the first package that is undecided, or nil.
func (a *agenda) next(undecided func(*pkg) bool) *pkg {
	for ; a.settled < len(a.packages); a.settled++ {
		if p := a.packages[a.settled]; undecided(p) {
			return p
		}
	}
	return nil
}
