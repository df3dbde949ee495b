// Package envelope is the one JSON shape that every command prints, on success and on failure.
package envelope

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf16"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Envelope is the outcome of one command.
type Envelope[T any] struct {
	OK       bool            `json:"ok"`
	Command  string          `json:"command"`
	Data     *T              `json:"data"`
	Warnings []fault.Warning `json:"warnings"`
	Errors   []*fault.Error  `json:"errors"`
}

// New wraps a command's outcome. data may be nil, and may come with an error.
func New[T any](command string, data *T, warnings []fault.Warning, err error) Envelope[T] {
	return Envelope[T]{OK: err == nil, Command: command, Data: data, Warnings: warnings, Errors: Failures(err)}
}

// Failures returns copies of the errors in err that are fit to show: any message may quote
// a password that the user typed.
func Failures(err error) []*fault.Error {
	errs := fault.List(err)
	for i, e := range errs {
		errs[i] = new(*e)
		errs[i].Message, errs[i].Hint = source.RedactURLs(e.Message), source.RedactURLs(e.Hint)
	}
	return errs
}

// Exit returns the exit status. Where errors differ, the highest wins: a failed check
// matters more than one that could not run.
func (e Envelope[T]) Exit() int {
	status := 0
	for _, failure := range e.Errors {
		status = max(status, failure.Code.Exit())
	}
	return status
}

// JSON returns the envelope, ended by a newline: indented, or else on one line.
func (e Envelope[T]) JSON(indented bool) ([]byte, error) {
	if e.Data == nil {
		return Envelope[struct{}]{e.OK, e.Command, &struct{}{}, e.Warnings, e.Errors}.encode(indented)
	}
	return e.encode(indented)
}

func (e Envelope[T]) encode(indented bool) ([]byte, error) {
	fillEmpty(reflect.ValueOf(&e))
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if indented {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(e)
	return Inert(b.Bytes()), err
}

// fillEmpty makes nil lists and maps empty, so that they are [] and {} rather than null.
func fillEmpty(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		fillEmpty(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fillEmpty(v.Field(i))
			}
		}
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		if kind := v.Type().Elem().Kind(); kind != reflect.Uint8 && kind != reflect.String {
			for i := range v.Len() {
				fillEmpty(v.Index(i))
			}
		}
	default:
	}
}

// Inert escapes what JSON allows in a string but a terminal would act on.
func Inert(encoded []byte) []byte {
	var out []byte
	done := 0
	for i, r := range string(encoded) {
		if r > '~' && text.Acts(r) {
			out = append(out, encoded[done:i]...)
			for _, unit := range utf16.Encode([]rune{r}) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
			done = i + len(string(r))
		}
	}
	if out == nil {
		return encoded
	}
	return append(out, encoded[done:]...)
}
