package lock

import (
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// PolicyFile holds the [policy] table of a policy-pack.
const PolicyFile = "policy.toml"

// Policy is a [policy] table: what may be pinned. A nil list of what is allowed allows all.
type Policy struct {
	// Extends are the keys of policy-packs, whose policies hold too.
	Extends          []string `toml:"extends"`
	AllowSources     []string `toml:"allow_sources"`
	AllowLicenses    []string `toml:"allow_licenses"`
	DenyLicenses     []string `toml:"deny_licenses"`
	DenyPermissions  []string `toml:"deny_permissions"`
	Channels         []string `toml:"channels"`
	MinimumTrust     Trust    `toml:"minimum_trust"`
	RequireSignature bool     `toml:"require_signature"`
	DenyUnmanaged    bool     `toml:"deny_unmanaged"`
	// DenyRead and DenyWrite are paths that no skill's scripts may reach.
	DenyRead  []string `toml:"deny_read"`
	DenyWrite []string `toml:"deny_write"`
	// Signers are keyed by provider.
	Signers map[string]Signer `toml:"signers"`
	// Approved are reviewed digests. The names that they are listed under are only for people.
	Approved map[string][]store.Digest `toml:"approved"`

	file file
}

// Signer is whom a provider's skills must be signed by: a key, a root, or an identity and its issuer.
type Signer struct {
	// Source is a pattern of URLs, in place of the provider that the rule is named after.
	Source string `toml:"source"`
	// Key, Root and TrustedRoot are files, from the folder of the policy's own.
	Key         string `toml:"key"`
	Root        string `toml:"root"`
	Identity    string `toml:"identity"`
	Issuer      string `toml:"issuer"`
	TrustedRoot string `toml:"trusted_root"`
}

// Trust is how far a project can rely on a release. It is computed, never claimed by a skill.
type Trust string

// The levels of trust.
const (
	Quarantined Trust = "quarantined"
	Discovered  Trust = "discovered"
	Verified    Trust = "verified"
	Approved    Trust = "approved"
)

// Trusts are the levels, from the lowest.
var Trusts = []Trust{Quarantined, Discovered, Verified, Approved}

// Below reports whether t is a lower level than another. No level is below the empty one.
func (t Trust) Below(other Trust) bool { return slices.Index(Trusts, t) < slices.Index(Trusts, other) }

// ErrorAt returns a PROJECT_INVALID error at the line of a key below [policy].
func (p *Policy) ErrorAt(key []string, format string, args ...any) *fault.Error {
	return p.file.errorAt(append(toml.Key{"policy"}, key...), format, args...)
}

// ParsePolicy reads a policy-pack's file, which messages call by the given name.
func ParsePolicy(name string, data []byte) (*Policy, error) {
	f := file{name, text.Decode(data)}
	var raw struct {
		Policy Policy `toml:"policy"`
	}
	meta, err := tomldoc.Decode(f.text, &raw)
	if err != nil {
		return nil, f.syntaxError(err)
	}
	if err := f.unknownKey(meta, policyKeys); err != nil {
		return nil, err
	}
	if err := raw.Policy.settle(f, meta); err != nil {
		return nil, err
	} else if raw.Policy.Extends != nil {
		return nil, raw.Policy.ErrorAt([]string{"extends"}, "a policy-pack cannot extend another").WithHint("have the project extend both")
	}
	for _, name := range sortedKeys(raw.Policy.Signers) {
		if raw.Policy.Signers[name].Source == "" { // a project could give the provider another name
			return nil, raw.Policy.ErrorAt([]string{"signers", name}, "the signer %s needs a source, since it is in a pack", name).WithHint(`add one such as source = "github.com/acme/*"`)
		}
	}
	return &raw.Policy, nil
}

func policyKeys(table toml.Key) []string {
	switch len(table) {
	case 0:
		return []string{"policy"}
	case 1:
		return strings.Fields("extends allow_sources allow_licenses deny_licenses deny_permissions deny_read deny_write channels minimum_trust require_signature deny_unmanaged signers approved")
	}
	return strings.Fields("key root identity issuer trusted_root source")
}

// settle checks what decoding does not. A mistake here must never pass for a rule that holds.
func (p *Policy) settle(f file, meta toml.MetaData) error {
	p.file = f
	for _, table := range []string{"signers", "approved"} {
		if kind := meta.Type("policy", table); kind != "" && kind != "Hash" {
			return p.ErrorAt([]string{table}, "policy.%s must be a table", table)
		}
	}
	if p.MinimumTrust != "" && !slices.Contains(Trusts[1:], p.MinimumTrust) {
		return p.ErrorAt([]string{"minimum_trust"}, "%q is not a level of trust to ask for", p.MinimumTrust).WithHint("the levels are discovered, verified and approved")
	}
	for _, name := range sortedKeys(p.Approved) {
		if slices.ContainsFunc(p.Approved[name], func(d store.Digest) bool { return !d.Valid() }) {
			return p.ErrorAt([]string{"approved", name}, "an approval of %s is not sha256: and 64 hex digits", name).WithHint("skillmoor approve writes them")
		}
	}
	for _, name := range sortedKeys(p.Signers) {
		s := p.Signers[name]
		ways := slices.DeleteFunc([]string{s.Key, s.Root, s.Identity + s.Issuer + s.TrustedRoot}, func(way string) bool { return way == "" })
		if len(ways) != 1 || s.Key+s.Root == "" && (s.Identity == "" || s.Issuer == "") {
			return p.ErrorAt([]string{"signers", name}, "the signer of %s needs one of key, root, or identity with issuer", name)
		}
		for _, file := range []*string{&s.Key, &s.Root, &s.TrustedRoot} {
			if *file != "" {
				*file = path.Clean(strings.ReplaceAll(*file, `\`, "/"))
			}
			if path.IsAbs(*file) || strings.HasPrefix(*file, "~") {
				return p.ErrorAt([]string{"signers", name}, "the file of the signer %s must be given by a relative path", name).WithHint("copy it into the repository, so that everyone has it")
			}
		}
		p.Signers[name] = s
	}
	return nil
}

// Lists returns the rules that are lists, by key.
func (p *Policy) Lists() map[string][]string {
	return map[string][]string{
		"extends": p.Extends, "allow_sources": p.AllowSources, "allow_licenses": p.AllowLicenses, "deny_licenses": p.DenyLicenses,
		"deny_permissions": p.DenyPermissions, "deny_read": p.DenyRead, "deny_write": p.DenyWrite, "channels": p.Channels,
	}
}
