package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
)

type format int

const (
	asText format = iota
	asJSON
	asJSONLine
)

func formatOf(isSet func(flag string) bool) format {
	switch {
	case isSet("jsonl"):
		return asJSONLine
	case isSet("json"):
		return asJSON
	}
	return asText
}

// emit prints a command's outcome, and returns its exit status.
func emit[T any](f format, outcome envelope.Envelope[T], show func(*page, *T)) int {
	out, diagnostics := newPage(os.Stdout), newPage(os.Stderr)
	var err error
	if f == asText {
		if out.failed = !outcome.OK; outcome.Data != nil {
			show(out, outcome.Data)
		}
		diagnostics.warnings(outcome.Warnings)
		_ = diagnostics.flush() // there is nowhere to say that stderr failed
		diagnostics.errors(outcome.Errors)
	} else {
		var encoded []byte
		encoded, err = outcome.JSON(f == asJSON)
		out.Write(encoded)
	}
	if err == nil {
		err = out.flush()
	}
	diagnostics.errors(fault.List(err))
	_ = diagnostics.flush()
	if err != nil {
		return max(outcome.Exit(), fault.IOFailed.Exit())
	}
	return outcome.Exit()
}

// note tells the user of something at once, while a command is still running.
func note(message string) {
	p := newPage(os.Stderr)
	p.line(message)
	_ = p.flush()
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// oneLine joins the lines of a description.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func short(revision string) string { return revision[:min(len(revision), 7)] }

func byteSize(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB"}
	for ; size >= 1024 && len(units) > 1; size /= 1024 {
		units = units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}
