package main

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/importer"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/mcpconfig"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/schemas"
)

// completeWord is the hidden command that the scripts call, with the words up to the cursor.
// Where it prints nothing, the shell offers files.
const completeWord = "__complete"

var completionScripts = map[string]string{
	// bash splits words at a colon, so the line is read again, and each answer loses what is before its last one.
	"bash": `_skillmoor() {
  local line=${COMP_LINE:0:COMP_POINT} words answer
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  local typed=${words[${#words[@]}-1]} before=
  [[ $typed == *:* && $COMP_WORDBREAKS == *:* ]] && before=${typed%:*}:
  COMPREPLY=()
  while read -r answer; do COMPREPLY+=("${answer#"$before"}"); done < <(skillmoor __complete "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} == *: ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _skillmoor skillmoor`,
	"zsh": `#compdef skillmoor
_skillmoor() {
  local -a answers=(${(f)"$(skillmoor __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#answers )) || { _files; return }
  compadd -S '' -- ${(M)answers:#*:}
  compadd -- ${answers:#*:}
}
if [[ $funcstack[1] == _skillmoor ]]; then _skillmoor; else compdef _skillmoor skillmoor; fi`,
	"fish": `function __skillmoor_answers
    set -l typed (commandline -ct)
    set -l answers (skillmoor __complete (commandline -opc)[2..] "$typed" 2>/dev/null)
    if set -q answers[1]
        printf '%s\n' $answers
    else
        __fish_complete_path "$typed"
    end
end
complete -c skillmoor -f -a '(__skillmoor_answers)'`,
}

type completionScript struct {
	Script string `json:"script"`
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Category: jobHelp, Usage: "Print the script that completes commands, flags and skill names", ArgsUsage: "bash|zsh|fish",
		Description: "Example: source <(skillmoor completion bash)",
		Flags:       flags(), Before: arguments(1, 1),
		Action: action(func(c *cli.Context, _ *project.Project) (*completionScript, error) {
			if script, known := completionScripts[c.Args().First()]; known {
				return &completionScript{script}, nil
			}
			return nil, fault.New(fault.Usage, "there is no completion for %q", c.Args().First()).WithHint("the shells are bash, zsh and fish")
		}, func(p *page, s *completionScript) { p.lines(s.Script) }),
	}
}

// complete prints what the last of the words could become. It uses no network.
func complete(ctx context.Context, words []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	before, typed := words[:len(words)-1], words[len(words)-1]
	options := library.Options{Options: project.Options{Offline: true, Global: slices.Contains(before, "--global") || slices.Contains(before, "-g")}}
	if i := slices.Index(before, "--project"); i >= 0 && i+1 < len(before) {
		options.Dir = before[i+1]
	}
	out := newPage(os.Stdout)
	for _, answer := range slices.Compact(slices.Sorted(slices.Values(completions(ctx, library.New(options).Reader(), before, typed)))) {
		if strings.HasPrefix(answer, typed) && text.Arg(answer) == answer { // what needs quoting could be a stranger's command
			out.line(answer)
		}
	}
	_ = out.flush()
}

func completions(ctx context.Context, r *library.Reader, before []string, typed string) (answers []string) {
	choices := commands()
	command, path, rest, err := findCommand(choices, before)
	switch {
	case err != nil:
		return nil
	case command != nil && command.Action != nil && strings.HasPrefix(typed, "-"):
		for _, flag := range command.Flags {
			answers = append(answers, "--"+flag.Names()[0])
		}
		return answers
	case command != nil && command.Action != nil:
		if n := len(rest); n > 0 && isFlag(rest[n-1]) {
			if flag := findFlag(command, strings.TrimLeft(rest[n-1], "-")); flag != nil && flag.TakesValue() {
				return flagValues(ctx, r, flag.Names()[0], rest)
			}
		}
		return argumentValues(ctx, r, strings.Join(path, " "), typed)
	case command != nil:
		choices = command.Subcommands
	}
	for _, choice := range choices {
		answers = append(answers, choice.Name)
	}
	return answers
}

func flagValues(ctx context.Context, r *library.Reader, flag string, given []string) (values []string) {
	switch flag {
	case "agent", "runtime":
		return agent.IDs()
	case "provider":
		return r.Names(ctx).Providers
	case "name":
		return r.Names(ctx).Skills
	case "skill":
		for _, provider := range given {
			for _, ref := range r.Refs(ctx, provider) {
				values = append(values, strings.TrimPrefix(ref, provider+":"))
			}
		}
	case "kind":
		return asStrings(skill.Kinds...)
	case "mode":
		return asStrings(project.Highest, project.HighestApproved)
	case "trust":
		return asStrings(lock.Trusts...)
	case "scope":
		return asStrings(library.Scopes...)
	case "from":
		return asStrings(importer.Vercel, importer.APM, importer.Dotagents, importer.GH, importer.Copilot)
	case "transport":
		return []string{"stdio", "http"}
	}
	return values
}

func asStrings[T ~string](values ...T) (plain []string) {
	for _, value := range values {
		plain = append(plain, string(value))
	}
	return plain
}

func argumentValues(ctx context.Context, r *library.Reader, command, typed string) (values []string) {
	switch command {
	case "completion":
		return slices.Collect(maps.Keys(completionScripts))
	case "mcp config":
		return mcpconfig.Names()
	case "schema":
		return schemas.Names()
	case "provider remove":
		return r.Names(ctx).Providers
	case "remove", "verify", "outdated", "update", "tree", "why", "activate", "deactivate", "unlink", "run", "sandbox check":
		return r.Names(ctx).Skills
	case "audit", "approve", "info", "fetch", "check", "diff", "resolve":
		values = r.Names(ctx).Skills
		fallthrough
	case "add", "install":
		if provider, _, named := strings.Cut(typed, ":"); named {
			return r.Refs(ctx, provider)
		}
		for _, provider := range r.Names(ctx).Providers {
			values = append(values, provider+":")
		}
	}
	return values
}
