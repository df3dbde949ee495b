package tomldoc

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillmoor/skillmoor/internal/text"
)

// Decode is toml.Decode for text that may be a stranger's.
func Decode[T any](content string, into *T) (toml.MetaData, error) {
	if line := text.TooDeep(content, "#", "\n"); line > 0 {
		return toml.MetaData{}, toml.ParseError{Message: "this nests deeper than the limit of 64 levels", Position: toml.Position{Line: line}}
	}
	return toml.Decode(content, into)
}

var positioned = text.Pattern(`^toml: (?:line (\d+) )?\(last key "(.*?)"\): (.*)$`)

// Explain returns the line and the cause of a decoding error, in words for the file's author.
func Explain(err error) (line int, cause string) {
	if parse, ok := errors.AsType[toml.ParseError](err); ok {
		if parse.LastKey != "" && strings.HasPrefix(parse.Message, "must ") {
			return parse.Position.Line, parse.LastKey + " " + parse.Message
		}
		return parse.Position.Line, parse.Message
	}
	if m := positioned().FindStringSubmatch(err.Error()); m != nil { // type errors have no structure
		line, _ = strconv.Atoi(m[1])
		return line, m[2] + " " + expected(m[3])
	}
	return 0, strings.TrimPrefix(err.Error(), "toml: ")
}

func expected(mismatch string) string {
	_, goType, _ := strings.Cut(mismatch, "destination has type ")
	if kind, ok := map[string]string{"string": "a string in quotes", "slice": "a list", "boolean": "true or false", "integer": "a number", "map": "a table"}[goType]; ok {
		return "must be " + kind
	}
	if strings.Contains(mismatch, "expected table") {
		return "must be a table"
	}
	return fmt.Sprintf("has the wrong type (%s)", mismatch)
}
