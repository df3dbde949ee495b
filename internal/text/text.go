// Package text carries text across skillmoor's edges: from files as people save them,
// and to terminals and shells without letting it act.
package text

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's text with no byte order mark and with LF line ends.
func Decode(data []byte) string {
	// Neither decoder can fail: a broken sequence becomes U+FFFD or is passed on.
	decoded, _, _ := transform.String(encoding.BOMOverride(transform.Nop), string(data))
	return strings.ReplaceAll(decoded, "\r\n", "\n")
}

// Acts reports whether a terminal would obey r, or hide it, rather than show it.
func Acts(r rune) bool {
	const firstTag, lastTag = 0xE0000, 0xE007F
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || firstTag <= r && r <= lastTag
}

// Escape makes s safe to print as part of one line on a terminal.
func Escape(s string) string {
	var b strings.Builder
	for _, r := range s { // invalid UTF-8 arrives as U+FFFD
		if Acts(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Arg quotes s, if it needs it, as one argument of a command that a user may paste.
func Arg(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+=,^", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count returns "1 skill" or "3 skills".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some returns at most n of the items, followed by a count of the rest.
func Some(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}

// Pattern returns a regular expression that is compiled when it is first used. Compiling
// them all at start-up would be a tenth of the time that a short command takes.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// SavedLike gives new text the line ends and byte order mark of the file it replaces.
func SavedLike(original []byte, content string) []byte {
	const bom = "\uFEFF"
	if 2*bytes.Count(original, []byte("\r")) > bytes.Count(original, []byte("\n")) {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if bytes.HasPrefix(original, []byte(bom)) {
		content = bom + content
	}
	return []byte(content)
}

// Wildcard returns the regular expression for a whole text, in whose pattern * stands for anything.
func Wildcard(pattern string) string {
	return `\A(?s:` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `)\z`
}
