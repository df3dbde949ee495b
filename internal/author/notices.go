package author

import (
	"cmp"
	"slices"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
	"github.com/skillmoor/skillmoor/registry"
)

// Mark returns a registry.toml with a rule added or, if undo, taken out. A rule with the
// same skill, selection and status is replaced. All other lines stay as they are.
func Mark(file []byte, rule registry.Rule, undo bool) ([]byte, error) {
	if cause := rule.Fault(); cause != "" {
		return nil, fault.New(fault.Usage, "%s", cause).WithHint("name releases as NAME@RANGE, or as NAME --digest sha256:HEX")
	}
	notices, err := registry.ParseNotices(file)
	if err != nil {
		return nil, fault.List(err)[0].WithHint("correct that line first")
	}
	at := slices.IndexFunc(notices.Rules, func(r registry.Rule) bool {
		return (r.Skill == rule.Skill || skill.LegalName(r.Skill) == rule.Skill) && r.Versions == rule.Versions && r.Digest == rule.Digest && r.Status == rule.Status
	})
	switch {
	case at < 0 && undo:
		return nil, fault.New(fault.NotFound, "no rule says that those releases of %s are %s", rule.Skill, rule.Status).
			At(registry.NoticesFile, 0).WithHint("give the range exactly as that file has it")
	case at < 0:
		at = len(notices.Rules)
	default:
		old := notices.Rules[at]
		rule.Channel, rule.Reason, rule.Replacement = old.Channel, cmp.Or(rule.Reason, old.Reason), cmp.Or(rule.Replacement, old.Replacement)
	}
	if undo {
		rule.Notice = registry.Notice{Channel: rule.Channel}
	}
	var fields tomldoc.Fields
	if rule.Notice != (registry.Notice{}) {
		fields.Text("skill", rule.Skill)
		fields.Text("versions", rule.Versions)
		fields.Text("digest", string(rule.Digest))
		fields.Text("status", string(rule.Status))
		fields.Text("channel", rule.Channel)
		fields.Text("reason", rule.Reason)
		fields.Text("replacement", rule.Replacement)
	}
	doc := tomldoc.Parse(text.Decode(file))
	doc.SetTable("release", at, fields)
	edited := text.SavedLike(file, doc.String())
	// The edit was made on text, so only parsing it again proves it right.
	if after, err := registry.ParseNotices(edited); err != nil || fields != nil && !slices.Contains(after.Rules, rule) || fields == nil && len(after.Rules) != len(notices.Rules)-1 {
		return nil, fault.New(fault.ManifestInvalid, "the file is laid out in a way that skillmoor cannot edit").At(registry.NoticesFile, 0).
			WithHint("write each release as a [[release]] table")
	}
	return edited, nil
}
