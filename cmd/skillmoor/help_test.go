package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestEveryCommandHasAJobAndAnExample(t *testing.T) {
	var visit func(path string, c *cli.Command)
	visit = func(path string, c *cli.Command) {
		for _, sub := range c.Subcommands {
			visit(path+" "+sub.Name, sub)
		}
		if _, example, _ := strings.Cut(c.Description, "Example: "); c.Action != nil && !strings.Contains(example, path) {
			t.Errorf("%s has no example of itself", path)
		}
	}
	for _, c := range commands() {
		if visit("skillmoor "+c.Name, c); c.Category == "" {
			t.Errorf("%s is in no group of the help", c.Name)
		}
	}
}
