package project

import (
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillmoor/skillmoor/internal/audit"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/signing"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// This file is the checks that need a skill's files: its signature, and the audit.

// specimen is one version of a skill, with its files.
type specimen struct {
	key   string
	entry lock.Entry
	pin   policy.Pin
	audit.Content
	// folder is where a person would look at the files: in the project, or else in the provider.
	folder string
}

func contentOf(pkg *registry.Package, files store.Listing) audit.Content {
	return audit.Content{Files: files, Read: func(name string) ([]byte, error) { return pkg.ReadUpTo(name, math.MaxInt32) }}
}

// specimenAt returns a skill that is not locked yet.
func specimenAt(m *lock.Manifest, key string, pin registry.Pin) (specimen, error) {
	pkg, err := pin.Snapshot.Package(pin.Path)
	if err != nil {
		return specimen{}, err
	}
	files, err := pkg.Listing()
	return specimen{key, pin.Entry, policyPin(m, key, pin.Entry, pin.Notice), contentOf(pkg, files), pin.Path}, err
}

func (w *want) specimenOf(c audit.Content) specimen {
	return specimen{w.key, w.entry, w.policyPin(registry.Notice{}), c, w.entry.Path}
}

// specimen returns a locked skill, from an installed folder that has its digest, or else from its source.
func (w *want) specimen(steps []*step) (_ specimen, err error) {
	for _, s := range steps {
		if s.state != Installed || w.local != nil {
			continue
		}
		files := s.found
		if files == nil {
			if files, err = store.HashFolder(s.dir); err != nil || !w.is(files) {
				continue
			}
		}
		held := w.specimenOf(audit.Content{Files: files, Read: func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(s.dir, name)) }})
		held.folder = s.label
		return held, nil
	}
	pkg, files, err := w.write()
	return w.specimenOf(contentOf(pkg, files)), err
}

// readSignature returns a skill's signature, which is nil if it has none. Several steps ask, and it is checked once.
func (p *Project) readSignature(s specimen) (*signing.Signature, error) {
	if !signing.In(s.Files) {
		return nil, nil
	}
	data, err := s.Read(signing.File)
	if err != nil {
		return nil, err
	}
	slot, _ := p.signatures.LoadOrStore(store.DigestOf(data), sync.OnceValues(func() (*signing.Signature, error) {
		if len(data) > 2*skill.MaxManifest {
			return nil, errors.New("it is larger than the limit of 8 MiB")
		}
		return signing.Read(data)
	}))
	signature, err := slot.(func() (*signing.Signature, error))()
	if err != nil {
		return nil, s.badSignature(fault.Malformed, "cannot be used: %v", err)
	}
	return signature, nil
}

func (s specimen) badSignature(reason fault.Reason, format string, args ...any) *fault.Error {
	failure := fault.New(fault.SignatureInvalid, "the signature of %s %s "+format, append([]any{s.key, s.entry.Label()}, args...)...).Because(reason)
	failure.About = path.Join(s.folder, signing.File)
	return failure.WithHint("its author must sign it again; meanwhile, a range or --rev can pin another version")
}

// checkSignature returns who signed a skill, which is nobody for one of the project's own. A
// signature must match its files, and satisfy each rule for its source. Each fault is an error of its own.
func (p *Project) checkSignature(rules *policy.Policy, s specimen) (signer string, err error) {
	if s.entry.IsPath() {
		return "", nil
	}
	signature, err := p.readSignature(s)
	expected := rules.Rules(s.pin)
	switch {
	case err != nil || signature == nil && len(expected) == 0:
		return "", err
	case signature == nil:
		return "", fault.New(fault.SignatureInvalid, "%s %s is not signed, as %s asks", s.key, s.entry.Label(), expected[0].Name).Because(fault.Unsigned).
			WithHint("its author can run skillmoor sign; meanwhile, a range or --rev can pin another version")
	}
	errs := []error{s.checkFiles(signature)}
	for _, rule := range expected {
		if why := rule.Check(signature); why != nil {
			errs = append(errs, s.badSignature(fault.WrongSigner, "is by the wrong signer, %s: %v", signature.Signer, why).
				WithHint("ask its publisher before you change %s", rule.Name))
		}
	}
	// Otherwise one of the signer's skills could be passed off as another.
	if folder := path.Base(s.entry.Path); len(expected) > 0 && folder != "." && signature.Folder() != folder {
		errs = append(errs, s.badSignature(fault.WrongFolder, "was made for a folder named %s, not %s", signature.Folder(), folder))
	}
	return signature.Signer, errors.Join(errs...)
}

func (s specimen) checkFiles(signature *signing.Signature) error {
	var errs []error
	report := func(reason fault.Reason, what string, names []string) {
		if len(names) > 0 {
			errs = append(errs, s.badSignature(reason, "%s: %s", what, strings.Join(text.Some(names, 10), ", ")))
		}
	}
	mismatch := signature.Compare(s.Files)
	report(fault.ChangedFile, "does not match files that were changed since", mismatch.Changed)
	report(fault.MissingFile, "lists files that are missing", mismatch.Missing)
	report(fault.UnsignedFile, "does not cover some extra files", mismatch.Unsigned)
	return errors.Join(errs...)
}

// blocked returns the findings that stop a skill as failures, unless its content was approved.
func (p *Project) blocked(rules *policy.Policy, s specimen, findings []audit.Finding) error {
	var errs []error
	for _, f := range findings {
		if f.Severity == audit.Blocking && !rules.Approves(s.pin.Digest) {
			errs = append(errs, fault.New(fault.AuditFailed, "%s hides text from a reviewer: %s", s.key, f.Message).At(path.Join(s.folder, f.File), f.Line).
				WithHint("if you have reviewed it, and it is harmless: %s, which records %s", p.approveCommand(s.entry), s.pin.Digest))
		}
	}
	return errors.Join(errs[:min(len(errs), 20)]...)
}

// vet is what every locked skill must pass wherever its files are at hand.
func (p *Project) vet(rules *policy.Policy, s specimen) error {
	signer, unsigned := p.checkSignature(rules, s)
	if unsigned == nil && signer != s.entry.Signer {
		unsigned = fault.New(fault.LockOutdated, "the lock says that %s is signed by %q, but its files say %q", s.key, s.entry.Signer, signer).
			At(lock.LockFile, lockLine(p.lockData, s.key)).WithHint("find out who changed that entry; to pin it afresh, delete the entry and run skillmoor lock")
	}
	findings, err := audit.Hidden(s.Content)
	return errors.Join(unsigned, err, p.blocked(rules, s, findings))
}

// admitFound is the gate for handing a skill to an agent without installing it.
func (p *Project) admitFound(rules *policy.Policy, f *found, notice registry.Notice) error {
	s := f.specimenOf(contentOf(f.pkg, f.files))
	if !f.locked { // so the lock makes no claim
		s.entry.Signer, _ = p.checkSignature(rules, s)
	}
	if err := p.forbidden(f.key, f.entry, rules.Judge(f.policyPin(notice))); err != nil {
		return err
	}
	return p.vet(rules, s)
}

// refusal returns all that would keep a pin out of the project, for a command that passes over such skills. It gives the pin its signer.
func (p *Project) refusal(rules *policy.Policy, m *lock.Manifest, key string, pin *registry.Pin) error {
	s, err := specimenAt(m, key, *pin)
	if err != nil {
		return err
	}
	if pin.Entry.Signer, err = p.checkSignature(rules, s); err != nil {
		return err
	}
	s.entry = pin.Entry
	return errors.Join(p.forbidden(key, s.entry, rules.Judge(s.pin)), p.vet(rules, s))
}

// isRefusal reports whether an error is a verdict on one skill's content.
func isRefusal(err error) bool {
	return err != nil && !registry.Pending(err) && !slices.ContainsFunc(fault.List(err), func(e *fault.Error) bool {
		return !fault.Is(e, fault.PolicyViolation, fault.SignatureInvalid, fault.AuditFailed)
	})
}
