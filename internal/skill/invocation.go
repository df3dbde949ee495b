package skill

import (
	"cmp"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Invocation says whether an agent may use a skill without being told to.
type Invocation string

// The invocation modes.
const (
	Automatic   Invocation = "automatic"
	ManualOnly  Invocation = "manual-only"
	Unspecified Invocation = "unspecified"
)

// CodexSettings is the file in a skill's folder from which Codex takes the invocation mode.
const CodexSettings = "agents/openai.yaml"

// Invocation returns the skill's mode. codex is its CodexSettings, if it has them. Where
// the two files disagree, the one that asks for a person wins.
func (s *Skill) Invocation(codex []byte) Invocation {
	var theirs Invocation
	if len(codex) > 0 && len(codex) <= maxFrontmatter {
		if settings, problem := parseFrontmatter(document{frontmatter: text.Decode(codex)}); problem == nil {
			theirs = invocationOf(settings.node.get("policy").get("allow_implicit_invocation"), Automatic, ManualOnly)
		}
	}
	if theirs == ManualOnly {
		return ManualOnly
	}
	return cmp.Or(s.invocation, theirs, Unspecified)
}

func invocationOf(flag node, ifSet, ifUnset Invocation) Invocation {
	switch strings.ToLower(flag.text()) {
	case "true", "yes", "on":
		return ifSet
	case "false", "no", "off":
		return ifUnset
	}
	return ""
}
