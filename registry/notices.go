package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
	"github.com/skillmoor/skillmoor/lock"
)

// NoticesFile is where a provider says what has become of its releases.
const NoticesFile = "registry.toml"

// Status is what a provider says of a release.
type Status string

// The statuses, from the mildest.
const (
	Active      Status = "active"
	Deprecated  Status = "deprecated"  // it warns
	Yanked      Status = "yanked"      // it is never newly chosen
	Quarantined Status = "quarantined" // it is refused, even from a lock
)

var statuses = []Status{"", Active, Deprecated, Yanked, Quarantined}

func (s Status) graver(other Status) bool {
	return slices.Index(statuses, s) > slices.Index(statuses, other)
}

// Notices are the content of a registry.toml. The zero value says nothing.
type Notices struct {
	Rules []Rule `toml:"release"`
	// Renamed maps a skill's old name to its new one.
	Renamed map[string]string `toml:"renamed"`

	bySkill map[string][]Rule
	// source identifies the file, and learned holds what was found to follow from it for some content.
	source  store.Digest
	learned map[store.Digest]Notice
}

// Rule is one [[release]] table. With neither Versions nor Digest, it covers all of a skill.
type Rule struct {
	Skill    string       `toml:"skill"`
	Versions string       `toml:"versions"`
	Digest   store.Digest `toml:"digest"`
	Notice
}

// Notice is what the rules say of one release.
type Notice struct {
	Status      Status `toml:"status" json:"status"`
	Channel     string `toml:"channel" json:"channel"`
	Reason      string `toml:"reason" json:"reason,omitempty"`
	Replacement string `toml:"replacement" json:"replacement,omitempty"`
}

// Withdrawn reports whether the release must not be newly chosen.
func (n Notice) Withdrawn() bool { return n.Status == Yanked || n.Status == Quarantined }

// String returns the status with its reason, as in: yanked: "Leaks file names."
func (n Notice) String() string {
	if n.Reason == "" {
		return string(n.Status)
	}
	return string(n.Status) + `: "` + n.Reason + `"`
}

// ParseNotices reads a registry.toml. Other tools have files of that name too, so unknown
// tables are passed over. A mistake within [[release]] is not: it could hide a quarantine.
func ParseNotices(data []byte) (*Notices, error) {
	content := text.Decode(data)
	n := &Notices{source: store.DigestOf([]byte(content))}
	meta, err := tomldoc.Decode(content, n)
	if err != nil {
		line, cause := tomldoc.Explain(err)
		return nil, fault.New(fault.ManifestInvalid, "%s", cause).At(NoticesFile, line)
	}
	for _, key := range meta.Undecoded() {
		if key[0] == "release" {
			return nil, fault.New(fault.ManifestInvalid, "unknown key %s", key).At(NoticesFile, tomldoc.Line(content, key...))
		}
	}
	for i, rule := range n.Rules {
		if cause := rule.Fault(); cause != "" {
			return nil, fault.New(fault.ManifestInvalid, "%s", cause).At(NoticesFile, tomldoc.Parse(content).TableLine("release", i))
		}
	}
	n.bySkill = groupBy(n.Rules, func(r Rule) string { return noticeKey(r.Skill) })
	renamed := make(map[string]string, len(n.Renamed))
	for from, to := range n.Renamed {
		renamed[skill.LegalName(from)] = skill.LegalName(to)
	}
	n.Renamed = renamed
	return n, nil
}

// Fault says what is wrong with the rule, or is empty.
func (r Rule) Fault() string {
	_, err := semver.NewConstraint(cmp.Or(r.Versions, "*"))
	switch {
	case r.Skill == "":
		return "a release needs a skill"
	case err != nil:
		return `"` + r.Versions + `" is not a range of versions`
	case r.Digest != "" && !r.Digest.Valid():
		return "the digest is not sha256: and 64 hex digits"
	case !slices.Contains(statuses, r.Status):
		return `"` + string(r.Status) + `" is not a status: use deprecated, yanked or quarantined`
	}
	return ""
}

// noticeKey spells a skill's name or path one way.
func noticeKey(name string) string {
	if ref := (lock.Ref{Skill: name}); ref.IsPath() {
		return "/" + ref.Path()
	}
	return skill.LegalName(name)
}

// Aliases returns names, followed by all that the skill was renamed to or from.
func (n *Notices) Aliases(names ...string) []string {
	var all []string
	add := func(name string) {
		if name != "" && !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	for _, name := range names {
		add(name)
	}
	for i := 0; i < len(all) && len(n.Renamed) > 0; i++ {
		add(n.Renamed[all[i]])
		var former []string
		for from, to := range n.Renamed {
			if to == all[i] {
				former = append(former, from)
			}
		}
		for _, name := range slices.Sorted(slices.Values(former)) {
			add(name)
		}
	}
	return all
}

// About returns what is said of a release of the skill with these names or paths. The
// version and digest may be empty, where they are not known. The gravest status wins.
func (n *Notices) About(names []string, version string, digest store.Digest) Notice {
	notice := Notice{Status: Active, Channel: "stable"}
	number, _ := semver.NewVersion(version)
	if number != nil && number.Prerelease() != "" {
		word, _, _ := strings.Cut(number.Prerelease(), ".")
		notice.Channel = cmp.Or(strings.TrimRight(word, "0123456789-"), word)
	}
	if len(n.Rules) == 0 {
		return notice
	}
	if learned, ok := n.learned[digest]; ok {
		notice = learned
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = noticeKey(name)
	}
	for _, key := range n.Aliases(keys...) {
		for _, rule := range n.bySkill[key] {
			if !rule.Covers(version, digest) {
				continue
			}
			notice.Channel = cmp.Or(rule.Channel, notice.Channel)
			if rule.Status.graver(notice.Status) {
				notice.Status, notice.Reason, notice.Replacement = rule.Status, rule.Reason, rule.Replacement
			}
		}
	}
	return notice
}

// Covers reports whether the rule is about a release of its skill.
func (r Rule) Covers(version string, digest store.Digest) bool {
	if r.Digest != "" && r.Digest != digest {
		return false
	}
	if r.Versions == "" || r.Versions == "*" {
		return true
	}
	constraint, err := semver.NewConstraint(r.Versions)
	number, _ := semver.NewVersion(version)
	if err != nil || number == nil {
		return false
	}
	constraint.IncludePrerelease = true // whoever yanks <1.1 means its betas too
	return constraint.Check(number)
}

// DefaultNotice is what holds for a version of which no provider says anything.
func DefaultNotice(version string) Notice { return new(Notices).About(nil, version, "") }
