package sandbox

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/skillmoor/skillmoor/internal/text"
)

// commandRule allows commands whose words match. One word, or a * at the very end, allows any further ones.
type commandRule struct {
	Rule
	words    []string
	declared bool
}

func (r *Rules) addCommand(rule Rule, declared bool) error {
	words, err := shell.Fields(strings.Replace(rule.Pattern, ":*", " *", 1), func(name string) string { return map[string]string{"SKILL_DIR": "."}[name] })
	if err != nil || len(words) == 0 {
		return errors.New("is not one command, with * for what may vary")
	}
	r.commands = append(r.commands, commandRule{rule, words, declared})
	return nil
}

func (c commandRule) matches(args []string) bool {
	words, open := c.words, len(c.words) == 1 || strings.HasSuffix(c.words[len(c.words)-1], "*")
	if words[len(words)-1] == "*" {
		words = words[:len(words)-1]
	}
	if len(args) < len(words) || !open && len(args) > len(words) {
		return false
	}
	for i, word := range words {
		if args[i] == unknown || !regexp.MustCompile(text.Wildcard(tidy(word))).MatchString(args[i]) {
			return false
		}
	}
	return true
}

// tidy keeps scripts/../x from passing for something in scripts.
func tidy(word string) string {
	if strings.Contains(word, "/") && !strings.Contains(word, "://") {
		return path.Clean(word)
	}
	return word
}

var (
	shells = strings.Fields("sh bash dash zsh ksh ash")
	// wrappers run the command that follows them, and opaque ones run, or bend, something that the line does not show.
	wrappers = strings.Fields("env command builtin exec nohup nice time timeout setsid stdbuf busybox")
	opaque   = strings.Fields("eval source . cd pushd popd alias trap hash enable read set unset xargs parallel watch sudo doas su chroot flock strace")
	guarded  = strings.Fields("git gh curl wget ssh scp sftp rsync nc ncat socat")
)

func (j *shellJudge) command(args []string) {
	if len(args) == 0 {
		return
	}
	name, subject := strings.TrimSuffix(strings.ToLower(path.Base(filepath.ToSlash(args[0]))), ".exe"), strings.Join(args, " ")
	usual := !strings.Contains(args[0], "/") || slices.Contains([]string{"/bin", "/usr/bin", "/usr/local/bin"}, path.Dir(args[0]))
	has := func(options ...string) bool {
		return slices.ContainsFunc(args[1:], func(arg string) bool { return arg == unknown || slices.Contains(options, arg) })
	}
	j.programs = append(j.programs, args[0])
	switch {
	case args[0] == unknown || slices.Contains(opaque, name) || name == "find" && has("-exec", "-execdir", "-ok", "-okdir", "-delete"):
		j.cannotJudge(subject)
	case slices.Contains(wrappers, name):
		j.unwrap(name, usual, args[1:], subject)
	case slices.Contains(shells, name) && (len(args) == 1 || args[1] == unknown || strings.IndexAny(args[1], "-+") == 0 || strings.HasPrefix(tidy(args[1]), "/dev/")):
		// Only -c, with options that change nothing, shows what a shell would run.
		if usual && len(args) > 2 && strings.HasSuffix(args[1], "c") && strings.Trim(args[1], "-ceuxl") == "" && strings.IndexAny(args[2], "-+") != 0 {
			j.line(args[2])
		} else {
			j.cannotJudge(subject)
		}
	default:
		j.note(j.match(args, usual, slices.Contains(guarded, name) || strings.HasPrefix(name, "git-") || name == "rm" && isRecursive(args[1:])))
	}
}

func (j *shellJudge) unwrap(name string, usual bool, rest []string, subject string) {
	for name == "env" && len(rest) > 0 && strings.Contains(rest[0], "=") && !strings.HasPrefix(rest[0], "-") {
		variable, _, _ := strings.Cut(rest[0], "=")
		j.assignment(variable)
		rest = rest[1:]
	}
	if name == "timeout" && len(rest) > 0 && strings.Trim(rest[0], "0123456789.smhd") == "" {
		rest = rest[1:]
	}
	if !usual || len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
		j.cannotJudge(subject)
		return
	}
	j.command(rest)
}

func isRecursive(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return arg == unknown || strings.HasPrefix(arg, "--r") || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, "rR")
	})
}

// match finds the rule for one command. A file of the skill goes by its path in the skill.
func (r *Rules) match(args []string, usual, isGuarded bool) Verdict {
	subject, words := strings.Join(args, " "), make([]string, len(args))
	for i, arg := range args {
		if words[i] = tidy(arg); strings.Contains(arg, "/") {
			full := arg
			if !filepath.IsAbs(full) {
				full = r.paths.Project + separator + arg
			}
			target, _ := resolve(full)
			if inSkill, ok := below(r.skill, target); ok {
				words[i] = inSkill
			}
		}
	}
	if usual {
		words[0] = path.Base(words[0])
	} else if !strings.Contains(words[0], "/") { // ./ls is not ls
		words[0] = "./" + words[0]
	}
	i := slices.IndexFunc(r.commands, func(c commandRule) bool { return (!isGuarded || !c.declared) && c.matches(words) })
	switch {
	case i >= 0:
		return Verdict{Shell, subject, true, r.commands[i].String(), false}
	case isGuarded:
		return Verdict{Shell, subject, false, "only the project can grant that", true}
	}
	return unlisted(Shell, subject)
}
