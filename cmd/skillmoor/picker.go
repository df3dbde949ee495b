package main

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/project"
)

// picker is a list that narrows as the user types.
type picker struct {
	title  string
	items  []project.Pickable
	filter []rune
	shown  []int // the items that pass the filter, those that do by name first
	cursor int   // among those
	top    int   // the first of those on the screen
	marked map[int]bool
}

// pickerFor returns the way to have the user choose skills, which is nil unless there is one at a terminal.
func pickerFor(c *cli.Context, bars *progress) func(string, []project.Pickable) ([]int, error) {
	if !attended() || !isTerminal(os.Stderr) || formatOf(c.Bool) != asText {
		return nil
	}
	return func(title string, items []project.Pickable) ([]int, error) {
		defer bars.pause()()
		before, err := term.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return nil, err
		}
		defer func() {
			_, _ = os.Stderr.WriteString("\r" + clearBelow)
			_ = term.Restore(int(os.Stdin.Fd()), before)
		}()
		picked := make(chan []int, 1)
		go func() {
			picked <- (&picker{title: title, items: items, marked: map[int]bool{}}).run(bufio.NewReader(os.Stdin))
		}()
		select {
		case chosen := <-picked:
			return chosen, nil
		case <-c.Done():
			return nil, c.Err()
		}
	}
}

const clearBelow = "\x1b[J"

// The keys, as a terminal in raw mode sends them.
const (
	ctrlA, ctrlC, ctrlD, ctrlN, ctrlP, ctrlU = "\x01", "\x03", "\x04", "\x0e", "\x10", "\x15"
	escape, up, down, pageUp, pageDown       = "\x1b", "\x1b[A", "\x1b[B", "\x1b[5~", "\x1b[6~"
)

// readKey tells the Escape key from the start of an arrow's sequence by what arrived with it.
func readKey(in *bufio.Reader) string {
	r, _, err := in.ReadRune()
	if err != nil {
		return ctrlD
	}
	key := string(r)
	for r == '\x1b' && in.Buffered() > 0 {
		next, _ := in.ReadByte()
		if key += string(next); len(key) > 2 && next >= '@' {
			break
		}
	}
	return strings.Replace(key, "\x1bO", "\x1b[", 1)
}

// run returns the chosen items, or none if the user gave up.
func (p *picker) run(in *bufio.Reader) []int {
	for p.narrow(); ; {
		rows := p.draw()
		switch key := readKey(in); key {
		case escape, ctrlC, ctrlD:
			return nil
		case "\r", "\n":
			if len(p.marked) > 0 {
				return slices.Sorted(maps.Keys(p.marked))
			} else if len(p.shown) > 0 {
				return p.shown[p.cursor : p.cursor+1]
			}
		case up, ctrlP:
			p.cursor--
		case down, ctrlN:
			p.cursor++
		case pageUp:
			p.cursor -= rows
		case pageDown:
			p.cursor += rows
		case " ", "\t":
			p.toggle(p.shown[p.cursor:min(p.cursor+1, len(p.shown))])
		case ctrlA:
			p.toggle(p.shown)
		default:
			p.edit(key)
		}
		p.cursor = max(min(p.cursor, len(p.shown)-1), 0)
	}
}

// toggle marks the items, or unmarks them if all are marked.
func (p *picker) toggle(items []int) {
	all := !slices.ContainsFunc(items, func(i int) bool { return !p.marked[i] })
	for _, i := range items {
		if p.marked[i] = true; all {
			delete(p.marked, i)
		}
	}
}

func (p *picker) edit(key string) {
	switch r := []rune(key); {
	case key == "\x7f" || key == "\b":
		p.filter = p.filter[:max(len(p.filter)-1, 0)]
	case key == ctrlU:
		p.filter = nil
	case len(r) == 1 && unicode.IsPrint(r[0]):
		p.filter = append(p.filter, r[0])
	default:
		return
	}
	p.narrow()
}

func (p *picker) narrow() {
	filter := strings.ToLower(string(p.filter))
	var byName, byDescription []int
	for i, item := range p.items {
		if strings.Contains(item.Name, filter) {
			byName = append(byName, i)
		} else if strings.Contains(strings.ToLower(item.Description), filter) {
			byDescription = append(byDescription, i)
		}
	}
	p.shown, p.cursor, p.top = slices.Concat(byName, byDescription), 0, 0
}

// draw paints the list below the cursor, leaves the cursor after the filter, and returns how many items fit.
func (p *picker) draw() (rows int) {
	const mostRows, frame = 15, 3
	screen := newPage(os.Stderr)
	_, height, _ := term.GetSize(int(os.Stderr.Fd()))
	rows = max(min(mostRows, cmp.Or(height, 24)-frame), 1)
	p.top = max(min(p.top, p.cursor), p.cursor-rows+1)
	var table [][]span
	for at := p.top; at < min(p.top+rows, len(p.shown)); at++ {
		table = append(table, p.row(at))
	}
	screen.table(table)
	screen.clipped(span{fmt.Sprintf("%d of %d in %s; %d marked", len(p.shown), len(p.items), p.title, len(p.marked)), dim})
	screen.clipped(span{"type to filter, space marks, ctrl-a marks all, enter adds, esc cancels", dim})
	list := strings.TrimSuffix(screen.String(), "\n")
	screen.Reset()
	// With wrapping off, a window too narrow for a line cannot throw the count of lines out.
	_, _ = fmt.Fprintf(screen, "\r%s\x1b[?7l\r\n%s\x1b[%dA\r", clearBelow, strings.ReplaceAll(list, "\n", "\r\n"), strings.Count(list, "\n")+1)
	screen.put(span{"Add which skills? ", bold})
	screen.put(span{text: string(p.filter)})
	screen.WriteString("\x1b[?7h")
	_ = screen.flush()
	return rows
}

func (p *picker) row(at int) []span {
	item := p.items[p.shown[at]]
	mark, name, description := span{"  [ ]", plain}, span{item.Name, plain}, oneLine(item.Description)
	if p.marked[p.shown[at]] {
		mark = span{"  [x]", green}
	}
	if at == p.cursor {
		mark.text, name.style = ">"+mark.text[1:], bold
	}
	if item.Plugin {
		description = "plugin: " + description
	}
	return []span{mark, name, {description, dim}}
}
