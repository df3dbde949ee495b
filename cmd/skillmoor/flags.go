package main

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/project"
)

// flags returns a command's own flags, followed by those that every command takes.
func flags(own ...cli.Flag) []cli.Flag {
	const common = "Every command:"
	own = append(own,
		&cli.BoolFlag{Name: "json", Usage: "print one JSON envelope", Category: common},
		&cli.BoolFlag{Name: "jsonl", Usage: "print that envelope on one line", Category: common},
		&cli.BoolFlag{Name: "text", Usage: "print text (the default)", Category: common},
		&cli.BoolFlag{Name: "offline", Usage: "contact no provider; use only the cache", Category: common},
		&cli.StringFlag{Name: "project", Usage: "work on the project in `DIR`", Category: common},
	)
	for _, flag := range own {
		if boolean, ok := flag.(*cli.BoolFlag); ok {
			boolean.DisableDefaultText = true
		}
	}
	return own
}

func globalFlag() cli.Flag {
	return &cli.BoolFlag{Name: "global", Aliases: []string{"g"}, Usage: "work on your own skills, for every project"}
}

func dryRunFlag() cli.Flag {
	return &cli.BoolFlag{Name: "dry-run", Usage: "show what would change, and change nothing"}
}

func forceFlag() cli.Flag {
	return &cli.BoolFlag{Name: "force", Usage: "replace edited folders, after moving them to a backup, and take a moved tag's new content"}
}

func modeFlag() cli.Flag {
	return &cli.StringFlag{Name: "mode", Usage: "choose versions by `MODE`: highest, or highest-approved"}
}

func acceptFlag() cli.Flag {
	return &cli.BoolFlag{Name: "accept-permissions", Usage: "confirm wider permissions, something that runs by itself, or another signer"}
}

// changeFlags are the flags of a command that may change pins and agent folders.
func changeFlags(own ...cli.Flag) []cli.Flag {
	return flags(append(own, acceptFlag(), forceFlag(), globalFlag(), dryRunFlag())...)
}

func formatFlag(other string) cli.Flag {
	return &cli.StringFlag{Name: "format", Usage: "print `FORMAT`, in place of text: " + other}
}

// formatted is action for a command whose --format offers one more way to show its result.
func formatted[T any](operate func(*cli.Context, *project.Project) (*T, error), show func(*page, *T), other string, showOther func(*page, *T)) cli.ActionFunc {
	return func(c *cli.Context) error {
		switch c.String("format") {
		case "", "text":
			return action(operate, show)(c)
		case other:
			return action(operate, showOther)(c)
		}
		return fault.New(fault.Usage, "there is no format %q", c.String("format")).WithHint("the formats are text and %s; for JSON, use --json", other)
	}
}

func changeOptions(c *cli.Context) project.ChangeOptions {
	return project.ChangeOptions{Force: c.Bool("force"), DryRun: c.Bool("dry-run"), AcceptPermissions: c.Bool("accept-permissions")}
}

// boolOrCI returns a flag that defaults to true when CI is set.
func boolOrCI(c *cli.Context, name string) bool {
	if c.IsSet(name) {
		return c.Bool(name)
	}
	return inCI()
}

func inCI() bool {
	ci := strings.ToLower(os.Getenv("CI"))
	return ci != "" && ci != "0" && ci != "false"
}

// arguments checks the number of arguments. most is negative if there is no limit.
func arguments(fewest, most int) cli.BeforeFunc {
	return func(c *cli.Context) error {
		if c.NArg() >= fewest && (most < 0 || c.NArg() <= most) {
			return nil
		}
		problem := "too many arguments"
		if c.NArg() < fewest {
			problem = "an argument is missing"
		}
		return fault.New(fault.Usage, "%s", problem).WithHint("%s", strings.TrimSpace(c.Command.HelpName+" "+c.Command.ArgsUsage))
	}
}
