package main

import (
	"bufio"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/skillmoor/skillmoor/registry"
)

// attended reports whether there is a person at a terminal.
func attended() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) && !inCI()
}

// terminal returns the way to lend the terminal to git or ssh, which is nil if nobody is at it.
func terminal(bars *progress) registry.Terminal {
	if !attended() {
		return nil
	}
	return bars.pause
}

// confirmer returns the way to ask the user, which is nil unless there is one at a terminal.
func confirmer(c *cli.Context, bars *progress) func(string, []string) bool {
	if !attended() || formatOf(c.Bool) != asText {
		return nil
	}
	return func(headline string, details []string) bool {
		defer bars.pause()()
		p := newPage(os.Stderr)
		p.spans(span{headline, yellow})
		for _, detail := range details {
			p.line("  " + detail)
		}
		p.put(span{"Accept? [y/N] ", bold})
		_ = p.flush()
		answer := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
			answer <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case line := <-answer:
			return line == "y" || line == "yes"
		case <-c.Done():
			return false
		}
	}
}
