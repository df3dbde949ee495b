package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
)

// page is text on its way to a terminal, or a file. All text goes in through its methods,
// which escape it, so nothing from a skill can move the cursor or forge a line.
type page struct {
	bytes.Buffer
	file   *os.File
	colour bool
	width  int  // 0 if lines may be any length
	failed bool // the command failed, and its result is partial
}

func newPage(file *os.File) *page {
	p := &page{file: file}
	if isTerminal(file) {
		p.colour = os.Getenv("NO_COLOR") == ""
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

func (p *page) flush() error {
	_, err := p.WriteTo(p.file)
	return err
}

// style is an SGR parameter.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// span is a piece of text in one style.
type span struct {
	text  string
	style style
}

func (p *page) put(s span) {
	if escaped := text.Escape(s.text); p.colour && s.style != plain {
		p.WriteString("\x1b[" + string(s.style) + "m" + escaped + "\x1b[0m")
	} else {
		p.WriteString(escaped)
	}
}

func (p *page) spans(spans ...span) {
	for _, s := range spans {
		p.put(s)
	}
	p.WriteByte('\n')
}

func (p *page) line(s string) { p.spans(span{text: s}) }

func (p *page) lines(s string) {
	for line := range strings.Lines(s) {
		p.line(strings.TrimSuffix(line, "\n"))
	}
}

// document prints JSON.
func (p *page) document(encoded []byte) { p.Write(append(envelope.Inert(encoded), '\n')) }

// clipped prints a line that, on a terminal, is cut to fit.
func (p *page) clipped(s span) { p.table([][]span{{s}}) }

// done says what a command did or, in a dry run, would do. After a failure it says nothing.
func (p *page) done(dryRun bool, did, would, what string) {
	if dryRun {
		did = would
	}
	if !p.failed {
		p.line(did + " " + what)
	}
}

// table prints rows in aligned columns. On a terminal, it cuts the last column to fit.
func (p *page) table(rows [][]span) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i].text = text.Escape(row[i].text)
			widths[i] = max(widths[i], runewidth.StringWidth(row[i].text))
		}
	}
	for _, row := range rows {
		column := 0
		for len(row) > 1 && row[len(row)-1].text == "" {
			row = row[:len(row)-1]
		}
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 {
				p.put(cell)
				p.WriteString(strings.Repeat(" ", widths[i]+2-runewidth.StringWidth(cell.text)))
				column += widths[i] + 2
			}
		}
		last := row[len(row)-1]
		if p.width-column > 20 {
			last.text = runewidth.Truncate(last.text, p.width-column, "…")
		}
		p.spans(last)
	}
}

type field struct{ label, value string }

// fields prints a label and its value on each line, leaving out those with no value.
func (p *page) fields(pairs ...field) {
	width := 0
	for _, pair := range pairs {
		if pair.value != "" {
			width = max(width, len(pair.label))
		}
	}
	for _, pair := range pairs {
		if pair.value != "" {
			p.spans(span{fmt.Sprintf("%-*s  ", width, pair.label), dim}, span{text: pair.value})
		}
	}
}

func (p *page) errors(list []*fault.Error) {
	for _, e := range list {
		p.spans(span{"error: ", red}, span{text: e.Headline()}, span{" [" + string(e.Code) + "]", dim})
		for _, detail := range e.Details {
			p.line("  " + detail)
		}
		p.hint(e.Hint)
	}
}

// warnings prints the first few of each kind: a large repository has hundreds.
func (p *page) warnings(list []fault.Warning) {
	const most = 5
	total, shown := map[string]int{}, map[string]int{}
	for _, w := range list {
		total[w.Code]++
	}
	for _, w := range list {
		switch shown[w.Code]++; {
		case shown[w.Code] <= most || total[w.Code] == most+1 || w.Code == "lock-conflict":
			p.spans(span{"warning: ", yellow}, span{text: w.Message})
			p.hint(w.Hint)
		case shown[w.Code] == most+1:
			p.spans(span{"warning: ", yellow}, span{text: fmt.Sprintf("and %d more of that kind (%s); --json has them all", total[w.Code]-most, w.Code)})
		}
	}
}

func (p *page) hint(hint string) {
	if hint != "" {
		p.spans(span{"hint: ", cyan}, span{text: hint})
	}
}
