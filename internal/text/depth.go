package text

import "strings"

// MaxDepth is how deeply a TOML or JSON document may nest. Their parsers recurse with no
// limit of their own, and running out of stack ends a Go program beyond recovery.
const MaxDepth = 64

// TooDeep returns the line on which brackets, or the parts of a dotted key, go past MaxDepth,
// or 0. comments are the pairs of marks that start and end a comment.
func TooDeep(document string, comments ...string) int {
	depth, dots := 0, 0
	for i := 0; i < len(document); i++ {
		switch c := document[i]; c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		case '.':
			dots++
		case '=', ',', '\n':
			dots = 0
		case '"', '\'':
			i += lengthOfString(document[i:]) - 1
		case '#', '/':
			for j := 0; j < len(comments); j += 2 {
				if rest, starts := strings.CutPrefix(document[i:], comments[j]); starts {
					_, after, _ := strings.Cut(rest, comments[j+1])
					i, dots = len(document)-len(after)-1, 0
					break
				}
			}
		}
		if depth > MaxDepth || dots > MaxDepth {
			return 1 + strings.Count(document[:i], "\n")
		}
	}
	return 0
}

// lengthOfString measures the string that text starts with, in any of TOML's four kinds of quotes.
func lengthOfString(text string) int {
	quote := text[:1]
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' && text[0] == '"' {
			i++
		} else if text[i] == text[0] && strings.HasPrefix(text[i:], quote) {
			if len(quote) == 3 { // it may end in quotes of its own
				return len(text) - len(strings.TrimLeft(text[i:], text[:1]))
			}
			return i + 1
		}
	}
	return len(text)
}
