package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/resolver"
)

// This file is the policy as a resolution meets it.

// judge notes what the policy, and the mode, have against a candidate. If nothing, it checks its signature.
func (r *resolution) judge(s *subject, l *load) error {
	candidate, err := specimenAt(r.m, cmp.Or(append(slices.Clone(s.keys), s.oldKey, l.pin.Name)...), l.pin)
	if err != nil {
		return err
	}
	l.violations = r.rules.Judge(candidate.pin)
	if r.Project.options.Mode == HighestApproved && !r.rules.Approves(candidate.pin.Digest) {
		l.violations = append(l.violations, policy.Violation{Code: fault.PolicyViolation, Why: "it is not approved (--mode " + string(HighestApproved) + ")", Approvable: true})
	}
	if l.violations == nil {
		l.pin.Entry.Signer, err = r.checkSignature(r.rules, candidate)
	}
	return err
}

// forbiddenIn returns a conflict as the policy's refusal, if that is among its causes.
func (r *resolution) forbiddenIn(conflict *resolver.Conflict) error {
	for _, id := range conflict.Packages {
		s := r.byID[id]
		for _, o := range s.options {
			l := s.loaded[o.key()]
			if l == nil || l.violations == nil || !strings.Contains(strings.Join(conflict.Causes, " "), l.violations[0].Why) {
				continue
			}
			failure := fault.List(r.forbidden(cmp.Or(s.oldKey, string(s.id)), l.pin.Entry, l.violations))[0]
			if o.locked {
				failure.Hint = "no other version is allowed either: skillmoor remove " + s.oldKey
			}
			if len(conflict.Causes) > 1 {
				failure.Details = conflict.Causes
			}
			return failure
		}
	}
	return nil
}

// warnOfForbidden says why a skill that is new did not get a better version.
func (r *resolution) warnOfForbidden(s *subject, ranges []lock.Requirement) {
	for i, l := range r.outranked(s) {
		if s.stance == unpinned && l.violations != nil && !s.options[i].OnRequest && satisfiesAll(l.pin.Entry, ranges) {
			r.warn(fault.Warn("passed-over", "%s %s was passed over: %s", s.id, l.pin.Entry.Label(), l.violations[0].Why))
			return
		}
	}
}
