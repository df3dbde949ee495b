package skill

import (
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// LegalName returns name as lower-case letters, digits and single inner hyphens, at most
// 64 of them. Latin letters lose their accents. It is empty if nothing is left.
func LegalName(name string) string {
	const mostRunes, mostBytes = 64, 200
	if len(name) <= mostRunes && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" && !strings.Contains("-"+name+"-", "--") {
		return name
	}
	var b strings.Builder
	count, gap, latin := 0, false, false
	for _, r := range strings.ToLower(norm.NFKD.String(name)) {
		switch mark := unicode.IsMark(r); {
		case count >= mostRunes || b.Len() >= mostBytes:
		case mark && (latin || gap || count == 0):
		case !mark && !unicode.IsLetter(r) && !unicode.IsDigit(r):
			gap = count > 0
		default:
			if gap {
				b.WriteByte('-')
				count++
			}
			if count < mostRunes {
				b.WriteRune(r)
			}
			count, gap, latin = count+1, false, r <= unicode.MaxLatin1
		}
	}
	return norm.NFC.String(strings.TrimSuffix(b.String(), "-"))
}

// NameOfFolder returns the legal name that the folder at a slashed path gives a skill.
func NameOfFolder(dir string) string { return LegalName(path.Base(dir)) }
