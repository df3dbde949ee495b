package resolver

// partialSolution is the assignments so far, in order.
type partialSolution struct {
	trail  []*assignment
	latest []*assignment // by package id; nil while nothing is known
	level  int           // how many decisions there are
}

// assignment narrows a package's outcomes: by a decision, or because of an incompatibility.
type assignment struct {
	term                      // all that is known of the package from here on
	cause    *incompatibility // nil for a decision
	level    int
	index    int
	previous *assignment // of the same package
}

func (ps *partialSolution) last(p *pkg) *assignment {
	if p.id < len(ps.latest) {
		return ps.latest[p.id]
	}
	return nil
}

// possible returns the outcomes that are still open for a package.
func (ps *partialSolution) possible(p *pkg) set {
	if a := ps.last(p); a != nil {
		return a.set
	}
	return p.all
}

// undecided reports whether a package is needed, and has no candidate chosen yet.
func (ps *partialSolution) undecided(p *pkg) bool {
	a := ps.last(p)
	return a != nil && a.cause != nil && !a.set.has(absent)
}

func (ps *partialSolution) assign(p *pkg, outcomes set, cause *incompatibility) {
	if cause == nil {
		ps.level++
	}
	for len(ps.latest) <= p.id {
		ps.latest = append(ps.latest, nil)
	}
	a := &assignment{term{p, outcomes}, cause, ps.level, len(ps.trail), ps.latest[p.id]}
	ps.trail, ps.latest[p.id] = append(ps.trail, a), a
}

// backtrack undoes every decision after the first level of them, with all that followed.
func (ps *partialSolution) backtrack(level int) {
	for len(ps.trail) > 0 && ps.trail[len(ps.trail)-1].level > level {
		a := ps.trail[len(ps.trail)-1]
		ps.trail, ps.latest[a.pkg.id] = ps.trail[:len(ps.trail)-1], a.previous
	}
	ps.level = level
}

// satisfier returns the first assignment after which a term holds. The term must hold.
func (ps *partialSolution) satisfier(t term) *assignment {
	a := ps.last(t.pkg)
	for a.previous != nil && a.previous.set.within(t.set) {
		a = a.previous
	}
	return a
}

// open returns the terms of an incompatibility that do not hold yet: none, one, or two for
// any more. A term that can no longer hold counts as two.
func (ps *partialSolution) open(in *incompatibility) (count int, last term) {
	for _, t := range in.terms {
		switch possible := ps.possible(t.pkg); {
		case possible.within(t.set):
		case count > 0 || !possible.meets(t.set):
			return 2, t
		default:
			count, last = 1, t
		}
	}
	return count, last
}
