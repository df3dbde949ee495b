package resolver

import "slices"

// solver is one search: derive what the incompatibilities force, decide one package, and
// on a conflict learn its cause and go back to where that first matters.
type solver struct {
	*universe
	partialSolution
	problem Problem

	watching map[*pkg][]*incompatibility
	stated   map[Choice]bool // candidates whose facts are among the incompatibilities
	opened   map[*pkg]bool   // packages that the search has looked into a candidate of
	order    agenda          // as they were first mentioned, those that yield apart
	yielding agenda
}

func newSolver(problem Problem, u *universe) *solver {
	return &solver{universe: u, problem: problem, watching: map[*pkg][]*incompatibility{}, stated: map[Choice]bool{}, opened: map[*pkg]bool{}}
}

func (s *solver) run() error {
	if err := s.loadCandidates(s.problem.Requirements); err != nil {
		return err
	}
	fresh, err := s.dependencies(nil, s.problem.Requirements)
	for err == nil {
		if err := s.propagate(fresh); err != nil {
			return err
		}
		p := s.next()
		if p == nil {
			return nil
		}
		fresh, err = s.try(p)
	}
	return err
}

func (s *solver) watch(in *incompatibility) *incompatibility {
	for _, t := range in.terms {
		if s.watching[t.pkg] == nil {
			if s.problem.Yielding != nil && s.problem.Yielding(t.pkg.name) {
				s.yielding.add(t.pkg)
			} else {
				s.order.add(t.pkg)
			}
		}
		s.watching[t.pkg] = append(s.watching[t.pkg], in)
	}
	return in
}

// dependencies states what a package's candidates, or the problem if p is nil, ask for.
func (s *solver) dependencies(p *pkg, dependencies []Dependency) ([]*incompatibility, error) {
	var stated []*incompatibility
	for _, d := range dependencies {
		allowed, err := s.allowed(d)
		if err != nil {
			return nil, err
		}
		var candidates set
		if p != nil {
			candidates = p.sharing(d)
		}
		stated = append(stated, s.watch(dependencyOf(p, candidates, d, s.packages[d.On], allowed)))
	}
	return stated, nil
}

// next returns the package to decide next, or nil if the solution is complete.
func (s *solver) next() *pkg {
	if p := s.order.next(s.undecided); p != nil {
		return p
	}
	return s.yielding.next(s.undecided)
}

// try takes a package's best candidate one step on: it states the candidate's facts or,
// if those left it standing, chooses it. It returns the incompatibilities to look at next.
func (s *solver) try(p *pkg) ([]*incompatibility, error) {
	best := first(s.possible(p))
	choice := Choice{p.name, best}
	if s.stated[choice] && p.exclusion(best) == "" {
		s.assign(p, p.only(best), nil)
		return s.watching[p], nil
	}
	if p.details[best] == nil && p.exclusion(best) == "" {
		if err := s.loadDetails(s.worthLoading(p)); err != nil {
			return nil, err
		}
	}
	s.stated[choice] = true
	if d := p.details[best]; d != nil {
		if d.Err != nil && p.candidates[best].Excluded == "" && (d.Excluded == "" || !s.opened[p]) {
			return nil, d.Err
		}
		s.opened[p] = true
	}
	if why := p.exclusion(best); why != "" {
		return []*incompatibility{s.watch(exclusionOf(p, p.only(best), why))}, nil
	}
	return s.dependencies(p, p.details[best].Dependencies)
}

func first(s set) int {
	for i := range s.candidates() {
		return i
	}
	return absent
}

// worthLoading returns the best candidate of every undecided package, so that they share
// a round trip. For a package whose candidates keep failing, it returns more each time.
func (s *solver) worthLoading(missed *pkg) []Choice {
	missed.misses++
	var choices []Choice
	for _, p := range slices.Concat(s.order.packages, s.yielding.packages) {
		if !s.undecided(p) {
			continue
		}
		wanted := 1
		if p == missed {
			wanted <<= min(max(p.misses-3, 0), 6)
		}
		for i := range s.possible(p).candidates() {
			if p.exclusion(i) != "" {
				continue
			}
			if p.details[i] == nil {
				choices = append(choices, Choice{p.name, i})
			}
			if wanted--; wanted == 0 {
				break
			}
		}
	}
	return choices
}

// propagate derives all that follows from some incompatibilities: when all but one of the
// terms of one hold, the last must not.
func (s *solver) propagate(fresh []*incompatibility) error {
	for queue := [][]*incompatibility{fresh}; len(queue) > 0; queue = queue[1:] {
		for _, in := range queue[0] {
			count, open := s.open(in)
			for count == 0 {
				var err error
				if in, err = s.learn(in); err != nil {
					return err
				}
				count, open = s.open(in)
			}
			if count == 1 {
				s.assign(open.pkg, s.possible(open.pkg).minus(open.set), in)
				s.order.reopen(open.pkg)
				s.yielding.reopen(open.pkg)
				queue = append(queue, s.watching[open.pkg])
			}
		}
	}
	return nil
}

// learn takes an incompatibility whose terms all hold, derives its root cause, and goes
// back to the last decision that leaves the cause one term short.
func (s *solver) learn(conflict *incompatibility) (*incompatibility, error) {
	for in := conflict; ; {
		if len(in.terms) == 0 {
			return nil, s.explain(in.facts())
		}
		var latest *assignment
		before := -1 // the level by which all other terms hold
		for _, t := range in.terms {
			a := s.satisfier(t)
			if latest == nil || a.index > latest.index {
				a, latest = latest, a
			}
			if a != nil {
				before = max(before, a.level)
			}
		}
		if latest.level > max(before, 0) {
			s.backtrack(max(before, 0))
			s.order.settled, s.yielding.settled = 0, 0
			if in != conflict {
				s.watch(in)
			}
			return in, nil
		}
		in = resolve(in, latest.cause, latest.pkg)
	}
}

func (s *solver) chosen() map[Package]int {
	chosen := map[Package]int{}
	for _, a := range s.trail {
		if a.cause == nil {
			chosen[a.pkg.name] = first(a.set)
		}
	}
	return chosen
}

// asking is a dependency that holds in the solution, and who has it.
type asking struct {
	Dependency
	by string
}

// askings returns the requirements, and the dependencies of what is chosen, by package.
func (s *solver) askings(chosen map[Package]int) map[Package][]asking {
	askings := map[Package][]asking{}
	for _, d := range s.problem.Requirements {
		askings[d.On] = append(askings[d.On], asking{d, s.problem.Asker + " asks for"})
	}
	for _, p := range slices.Concat(s.order.packages, s.yielding.packages) {
		if i, ok := chosen[p.name]; ok {
			for _, d := range p.details[i].Dependencies {
				askings[d.On] = append(askings[d.On], asking{d, string(p.name) + " " + p.candidates[i].Label + " needs"})
			}
		}
	}
	return askings
}

// withdrawUnasked finds the chosen candidates on request that no range asks for, takes them out of
// Any, and reports whether there were some.
func (s *solver) withdrawUnasked() bool {
	chosen, withdrawn := s.chosen(), false
	var askings map[Package][]asking
	for name, i := range chosen {
		p := s.packages[name]
		if !p.candidates[i].OnRequest {
			continue
		}
		if askings == nil {
			askings = s.askings(chosen)
		}
		if !slices.ContainsFunc(askings[name], func(a asking) bool { return a.Range != Any }) {
			for j, c := range p.candidates {
				if c.OnRequest {
					p.unasked.add(j)
				}
			}
			withdrawn = true
		}
	}
	return withdrawn
}
