package resolver

// term says that a package's outcome is in a set.
type term struct {
	pkg *pkg
	set set
}

// incompatibility is terms that cannot all hold. It is a fact from outside, or was derived
// from two others; a failure is explained by the facts that it was derived from.
type incompatibility struct {
	terms []term
	fact  *fact
	from  [2]*incompatibility
}

// fact is that some candidates of a package have a dependency, or are excluded.
type fact struct {
	pkg        *pkg // nil for a requirement of the problem itself
	candidates set

	dependency Dependency
	allowed    set
	excluded   string
}

// dependencyOf says that the candidates cannot be chosen unless on is one of allowed.
func dependencyOf(p *pkg, candidates set, d Dependency, on *pkg, allowed set) *incompatibility {
	in := &incompatibility{fact: &fact{pkg: p, candidates: candidates, dependency: d, allowed: allowed}}
	if p != nil {
		in.require(term{p, candidates})
	}
	in.require(term{on, on.all.minus(allowed)})
	return in
}

func exclusionOf(p *pkg, candidates set, why string) *incompatibility {
	return &incompatibility{terms: []term{{p, candidates}}, fact: &fact{pkg: p, candidates: candidates, excluded: why}}
}

// require adds a term. One that always holds says nothing, and two on one package are one.
func (in *incompatibility) require(t term) {
	for i, other := range in.terms {
		if other.pkg == t.pkg {
			in.terms[i].set = other.set.and(t.set)
			return
		}
	}
	if !t.set.equal(t.pkg.all) {
		in.terms = append(in.terms, t)
	}
}

// resolve derives what follows from a and b together, whichever of their two terms on p holds.
func resolve(a, b *incompatibility, p *pkg) *incompatibility {
	derived := &incompatibility{from: [2]*incompatibility{a, b}}
	either := emptySet(len(p.candidates))
	for _, in := range derived.from {
		for _, t := range in.terms {
			if t.pkg == p {
				either = either.or(t.set)
			} else {
				derived.require(t)
			}
		}
	}
	derived.require(term{p, either})
	return derived
}

// facts returns the facts that in was derived from.
func (in *incompatibility) facts() []*fact {
	var facts []*fact
	seen := map[*incompatibility]bool{}
	for queue := []*incompatibility{in}; len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case seen[next]:
		case next.fact != nil:
			facts, seen[next] = append(facts, next.fact), true
		default:
			queue, seen[next] = append(queue, next.from[:]...), true
		}
	}
	return facts
}
