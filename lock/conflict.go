package lock

import (
	"cmp"
	"maps"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Merge reads a skills.lock that may have merge conflict markers. It reads each side as a
// whole lock and keeps the pins of both. Where they differ it chooses one, and says which.
func Merge(data []byte, m *Manifest) (*Lock, []fault.Warning, error) {
	f := file{LockFile, text.Decode(data)}
	if f.conflictLine() == 0 {
		l, err := Parse(data)
		return l, nil, err
	}
	oursText, theirsText, err := f.sides()
	if err != nil {
		return nil, nil, err
	}
	ours, err := file{LockFile, oursText}.entries()
	if err != nil {
		return nil, nil, err
	}
	theirs, err := file{LockFile, theirsText}.entries()
	if err != nil {
		return nil, nil, err
	}

	merged := maps.Clone(theirs)
	var choices []fault.Warning
	for _, key := range sortedKeys(ours) {
		kept := ours[key]
		if dropped, both := theirs[key]; both && !kept.Equal(dropped) {
			side, reason := "ours", "both fit and neither is a newer version"
			if order, why := m.prefer(key, kept, dropped); order < 0 {
				kept, dropped, side, reason = dropped, kept, "theirs", why
			} else if order > 0 {
				reason = why
			}
			choices = append(choices, fault.Warn("lock-conflict", "%s: chose %s (%s) over %s, because %s", key, kept.Label(), side, dropped.Label(), reason))
		}
		merged[key] = kept
	}
	return &Lock{Skills: merged, saved: data}, choices, nil
}

// prefer compares two pins of one skill. It is positive if a is the better.
func (m *Manifest) prefer(key string, a, b Entry) (order int, reason string) {
	if _, direct := m.Skills[key]; direct {
		const asked = "it is what " + ManifestFile + " asks for"
		switch aFits, bFits := m.Mismatch(key, a) == "", m.Mismatch(key, b) == ""; {
		case aFits && !bFits:
			return 1, asked
		case bFits && !aFits:
			return -1, asked
		}
	}
	aVersion, aErr := semver.NewVersion(a.Version)
	bVersion, bErr := semver.NewVersion(b.Version)
	if aErr != nil || bErr != nil {
		return 0, ""
	}
	return aVersion.Compare(bVersion), "it is the newer version"
}

// Label describes the pin in a few words.
func (e Entry) Label() string {
	if e.IsPath() {
		return e.Path
	}
	place := cmp.Or(e.Branch, "rev")
	if e.Tag != "" {
		if place = e.Tag; e.Version != "" && strings.HasSuffix(e.Tag, e.Version) {
			place = e.Version
		}
	}
	return place + " " + e.Revision[:min(len(e.Revision), 7)]
}

// sides returns the text as each side of the merge had it. Git cuts conflicts in the
// middle of tables, so only a whole side makes sense. The other side's lines are left
// blank, which keeps line numbers true.
func (f file) sides() (ours, theirs string, err error) {
	const common, inOurs, inBase, inTheirs = ' ', '<', '|', '='
	follows := map[rune]string{inOurs: " ", inBase: "<", inTheirs: "<|", '>': "="}
	var oursText, theirsText strings.Builder
	state, number := common, 0
	for line := range strings.Lines(f.text) {
		number++
		if marker := conflictMarker(line); marker != 0 {
			if !strings.ContainsRune(follows[marker], state) {
				state = marker
				break
			}
			if state, line = marker, "\n"; marker == '>' {
				state = common
			}
		}
		oursLine, theirsLine := line, line
		if state == inBase || state == inTheirs {
			oursLine = "\n"
		}
		if state == inBase || state == inOurs {
			theirsLine = "\n"
		}
		oursText.WriteString(oursLine)
		theirsText.WriteString(theirsLine)
	}
	if state != common {
		return "", "", fault.New(fault.ProjectInvalid, "the merge conflict markers are incomplete").At(f.name, number).
			WithHint("start over with git checkout --merge %s, then run skillmoor lock", LockFile)
	}
	return oursText.String(), theirsText.String(), nil
}
