package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp"

	"github.com/skillmoor/skillmoor/internal/quickstart"
)

// noAssertion is SPDX's word for a licence that is absent, or free text.
const noAssertion = "NOASSERTION"

// IsSPDX reports whether a licence is an SPDX expression.
func IsSPDX(license string) bool { return licensesIn(license) != nil }

func licensesIn(expression string) []string {
	const longest = 200 // the library expands an expression to all its combinations
	if expression == "" || len(expression) > longest {
		return nil
	}
	quickstart.Resume()
	ids, _ := spdxexp.ExtractLicenses(expression) // it has none if it does not parse
	return ids
}

func (l *Layer) checkLicenses() error {
	for key, list := range map[string][]string{"allow_licenses": l.AllowLicenses, "deny_licenses": l.DenyLicenses} {
		for _, id := range list {
			if id != noAssertion && len(licensesIn(id)) != 1 {
				return l.ErrorAt([]string{key}, "%q is not an SPDX licence identifier", id).WithHint("write one such as Apache-2.0, or %s for a skill that gives none", noAssertion)
			}
		}
	}
	return nil
}

// family leaves out what does not make a denied licence another one.
func family(id string) string {
	id, _, _ = strings.Cut(strings.ToLower(id), " with ")
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(id, "+"), "-only"), "-or-later")
}

// deniedLicense passes an expression that leaves some choice which is allowed and not denied.
func (l *Layer) deniedLicense(license string) (key, why string) {
	if l.AllowLicenses == nil && l.DenyLicenses == nil {
		return "", ""
	}
	ids := licensesIn(license)
	if ids == nil {
		if why = "its licence, " + strconv.Quote(license) + ", is not an SPDX expression"; license == "" {
			why = "it gives no licence"
		}
		if slices.ContainsFunc(l.DenyLicenses, func(id string) bool { return id == noAssertion || mentions(license, id) }) {
			return "deny_licenses", why
		} else if l.AllowLicenses != nil && !slices.Contains(l.AllowLicenses, noAssertion) {
			return "allow_licenses", why
		}
		return "", ""
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc(l.DenyLicenses, func(denied string) bool { return family(denied) == family(id) })
	})
	if !satisfies(license, ids) {
		return "deny_licenses", "its licence, " + license + ", is denied"
	}
	allowed := slices.DeleteFunc(slices.Clone(l.AllowLicenses), func(id string) bool { return id == noAssertion })
	if ids = slices.DeleteFunc(ids, func(id string) bool { return !satisfies(id, allowed) }); l.AllowLicenses != nil && !satisfies(license, ids) {
		return "allow_licenses", "its licence, " + license + ", is not allowed"
	}
	return "", ""
}

// mentions reports whether free text names a licence, as GPLv3 names GPL-3.0-only.
func mentions(freeText, id string) bool {
	name := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(family(id), ".0")), "-", `[\s,-]*(?:license\W*)?(?:v|version )?`)
	return regexp.MustCompile(`(?i)\b` + name + `\b`).MatchString(freeText)
}

func satisfies(expression string, ids []string) bool {
	ok, err := spdxexp.Satisfies(expression, ids)
	return ok && err == nil
}
