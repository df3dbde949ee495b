package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/skillmoor/skillmoor/internal/signing"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
)

// Rule is whom the skills of some sources must be signed by.
type Rule struct {
	// Name says where it is written.
	Name  string
	Check signing.Anchor

	covers func(source.Source) bool
	says   string // all that it comes to, its file's content too
}

// Rules returns those that a pin's signature must satisfy.
func (p *Policy) Rules(pin Pin) (rules []*Rule) {
	for _, l := range p.over(pin) {
		for _, rule := range l.rules {
			if pin.Source.URL != "" && rule.covers(pin.Source) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func (l *Layer) addRule(name string, providers map[string]lock.Provider, read func(string) ([]byte, error)) (err error) {
	s, at := l.Signers[name], []string{"signers", name}
	rule := &Rule{Name: "policy.signers." + name + " in " + l.Name}
	// It goes by the repository, so that a second name for a provider does not escape it.
	switch provider, known := providers[name]; {
	case s.Source != "":
		if !validPattern(s.Source) {
			return l.ErrorAt(at, "%q is not a pattern of URLs", s.Source).WithHint("start with the host, as in github.com/acme/*")
		}
		rule.covers = func(src source.Source) bool { return matchesPlace(s.Source, src) }
	case known:
		rule.covers = provider.Source.Same
	default:
		return l.ErrorAt(at, "%s has a signer, but is not under [providers]", name).
			WithHint("%s", text.Suggest(name, slices.Collect(maps.Keys(providers)), "skillmoor provider add "+text.Arg(name)+" URL"))
	}
	file := cmp.Or(s.Key, s.Root, s.TrustedRoot)
	var data []byte
	if file != "" {
		if data, err = read(file); err != nil {
			return err
		} else if data == nil {
			return l.ErrorAt(at, "the signer of %s names the file %s, which does not exist", name, file).WithHint("its path starts from the folder of %s", l.Name)
		}
		rule.says = fmt.Sprintf("%s (a file with the digest %.19s)", file, store.DigestOf([]byte(text.Decode(data))))
	}
	switch {
	case s.Key != "":
		rule.says = "key " + rule.says
		rule.Check, err = signing.Keys(data)
	case s.Root != "":
		rule.says = "root " + rule.says
		rule.Check, err = signing.Roots(data)
	default:
		rule.says = fmt.Sprintf("%s of %s, by %s", s.Identity, s.Issuer, cmp.Or(rule.says, "the public root"))
		rule.Check, err = signing.Identity(s.Identity, s.Issuer, data)
	}
	if err != nil {
		return l.ErrorAt(at, "%s is of no use for the signer of %s: %v", file, name, err)
	}
	rule.says, l.rules = rule.says+" for "+cmp.Or(s.Source, name), append(l.rules, rule)
	return nil
}
