package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// commandLine is the arguments in the order that urfave/cli needs, which stops reading
// flags at the first argument: the command, its flags, and then the rest.
type commandLine struct {
	args    []string
	command string
	format  format
}

// arrange lets flags stand anywhere before a --. It returns the format even with an error,
// so that wrong usage is reported as JSON when that was asked for.
func arrange(commands []*cli.Command, args []string) (commandLine, error) {
	var literal []string
	if end := slices.Index(args, "--"); end >= 0 {
		args, literal = args[:end], args[end+1:]
	}
	line := commandLine{format: formatOf(func(name string) bool { return slices.Contains(args, "--"+name) })}
	if slices.Contains(args, "--version") && !slices.ContainsFunc(args, func(arg string) bool { return !isFlag(arg) }) {
		args = append([]string{"version"}, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--version" })...)
	}
	command, path, rest, err := findCommand(commands, args)
	line.command = strings.Join(path, " ")
	if help := slices.ContainsFunc(rest, isHelp); err == nil && (help || command == nil || command.Action == nil) {
		if !help && (command != nil || len(rest) > 0) {
			return line, fault.New(fault.Usage, "a command is missing").WithHint("%s", strings.TrimSpace("skillmoor help "+line.command))
		}
		line.args = slices.Concat(path, []string{"--help"})
		return line, nil
	}
	if err != nil {
		return line, err
	}
	command.HideHelpCommand = true // or a skill could not be called help
	options, positional, err := splitFlags(command, line.command, rest)
	line.args = slices.Concat(path, options, []string{"--"}, positional, literal)
	return line, err
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }
func isHelp(arg string) bool { return arg == "--help" || arg == "-h" }

// findCommand takes the command's words out of the arguments.
func findCommand(commands []*cli.Command, args []string) (command *cli.Command, path, rest []string, err error) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case len(commands) == 0:
			return command, path, append(rest, args[i:]...), nil
		case isFlag(arg):
			if rest = append(rest, arg); takesValue(commands, arg) && i+1 < len(args) {
				i++
				rest = append(rest, args[i])
			}
		case arg == "help":
			rest = append(rest, "--help")
		default:
			at := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(arg) })
			if at < 0 {
				var names []string
				for _, c := range commands {
					names = append(names, c.Name)
				}
				return nil, path, nil, fault.New(fault.Usage, "there is no command %q", strings.Join(append(path, source.Redact(arg)), " ")).
					WithHint("%s", text.Suggest(arg, names, "the commands are "+strings.Join(names, ", ")))
			}
			command = commands[at]
			commands, path = command.Subcommands, append(path, command.Name)
		}
	}
	return command, path, rest, nil
}

// takesValue reports whether a flag that comes before its command is followed by a value.
func takesValue(commands []*cli.Command, arg string) bool {
	return slices.ContainsFunc(commands, func(c *cli.Command) bool {
		flag := findFlag(c, strings.TrimLeft(arg, "-"))
		return flag != nil && flag.TakesValue() || takesValue(c.Subcommands, arg)
	})
}

func findFlag(command *cli.Command, name string) cli.DocGenerationFlag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag.(cli.DocGenerationFlag)
		}
	}
	return nil
}

// splitFlags separates the flags, each written as --name=value, from the arguments.
func splitFlags(command *cli.Command, path string, args []string) (options, positional []string, err error) {
	for i := 0; i < len(args); i++ {
		if !isFlag(args[i]) {
			positional = append(positional, args[i])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		flag := findFlag(command, name)
		if positive, negated := strings.CutPrefix(name, "no-"); flag == nil && negated && !hasValue {
			if flag = findFlag(command, positive); flag != nil && flag.TakesValue() {
				flag = nil
			}
			value, hasValue = "false", true
		}
		switch {
		case flag == nil:
			var names []string
			for _, known := range command.Flags {
				names = append(names, "--"+known.Names()[0])
			}
			return nil, nil, fault.New(fault.Usage, "%s has no flag --%s", path, source.Redact(name)).
				WithHint("%s", text.Suggest("--"+name, names, "skillmoor help "+path))
		case !flag.TakesValue() && !hasValue:
			value = "true"
		case !flag.TakesValue():
			if _, err := strconv.ParseBool(value); err != nil {
				return nil, nil, fault.New(fault.Usage, "--%s is true or false", name).WithHint("write --%s, or --no-%s", name, name)
			}
		case !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			i++
			value = args[i]
		}
		if value == "" {
			return nil, nil, fault.New(fault.Usage, "--%s needs a value", name).WithHint("skillmoor help %s", path)
		}
		options = append(options, "--"+flag.Names()[0]+"="+value)
	}
	return options, positional, nil
}
