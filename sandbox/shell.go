package sandbox

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for a word that only running the line would tell.
const unknown = "\x00"

// Shell says whether a line may be run: each command in it, however deep, and each redirection.
func (r *Rules) Shell(line string) Verdict {
	j := &shellJudge{Rules: r}
	j.line(line)
	return j.verdict(line)
}

// Command is Shell for a program and its arguments.
func (r *Rules) Command(args []string) Verdict {
	j := &shellJudge{Rules: r}
	j.command(args)
	return j.verdict(strings.Join(args, " "))
}

// programsIn returns the commands in a line, as far as it can be read.
func programsIn(args []string) []string {
	j := &shellJudge{Rules: &Rules{}}
	j.command(args)
	return j.programs
}

type shellJudge struct {
	*Rules
	denied   *Verdict
	allowed  []string // the rules that were used
	programs []string
	depth    int
}

func (j *shellJudge) verdict(line string) Verdict {
	if j.denied != nil {
		return Verdict{Shell, line, false, j.denied.Subject + ": " + j.denied.Rule, j.denied.Grantable && j.denied.Access == Shell}
	} else if j.allowed == nil {
		return Verdict{Shell, line, false, "it has no command", false}
	}
	return Verdict{Shell, line, true, strings.Join(j.allowed, "; "), false}
}

func (j *shellJudge) note(v Verdict) {
	if v.Subject = strings.ReplaceAll(v.Subject, unknown, "…"); !v.Allowed && j.denied == nil {
		j.denied = &v
	} else if v.Allowed && !slices.Contains(j.allowed, v.Rule) {
		j.allowed = append(j.allowed, v.Rule)
	}
}

func (j *shellJudge) cannotJudge(what string) {
	j.note(Verdict{Access: Shell, Subject: what, Rule: "that cannot be judged"})
}

func (j *shellJudge) line(line string) {
	const longest, deepest = 64 << 10, 8
	if j.depth++; len(line) > longest || j.depth > deepest || strings.Contains(line, unknown) {
		j.cannotJudge("a line that is computed, or past the limit of 64 KiB and 8 levels")
		return
	}
	defer func() { j.depth-- }()
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		j.cannotJudge("a line that does not parse (" + err.Error() + ")")
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			args := make([]string, len(n.Args))
			for i, word := range n.Args {
				args[i] = j.value(word)
			}
			j.command(args)
		case *syntax.Assign:
			j.assignment(n.Name.Value)
		case *syntax.Redirect:
			j.redirect(n)
		case *syntax.ParamExp: // the other forms can assign, or run what a variable holds
			if n.Excl || n.Index != nil || n.Slice != nil || n.Exp != nil || n.Repl != nil {
				j.cannotJudge(line[n.Pos().Offset():n.End().Offset()])
			}
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.WhileClause, *syntax.TimeClause,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.ProcSubst:
		default:
			j.cannotJudge(line[n.Pos().Offset():n.End().Offset()])
			return false
		}
		return true
	})
}

// value returns a word as the command would get it, or unknown.
func (j *shellJudge) value(word *syntax.Word) string {
	known := !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		bare, unquoted := part.(*syntax.Lit)
		return unquoted && (strings.ContainsAny(bare.Value, "*?[{") && bare.Value != "[" || strings.HasPrefix(bare.Value, "~"))
	})
	syntax.Walk(word, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			known = known && n.Param != nil && n.Param.Value == "SKILL_DIR"
		default:
			known = false
		}
		return known
	})
	if known {
		if fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("SKILL_DIR=" + j.skill)}, word); err == nil && len(fields) == 1 {
			return fields[0]
		}
	}
	return unknown
}

// assignment passes only names that cannot change which code a command runs.
func (j *shellJudge) assignment(name string) {
	for part := range strings.FieldsSeq("PATH LD_ ENV IFS PS4 SHELL HOME SKILL_DIR GIT_ OPT PYTHON PERL RUBY PAGER EDITOR CONFIG PROXY COMMAND") {
		if strings.Contains(strings.ToUpper(name), part) {
			j.cannotJudge("setting " + name)
		}
	}
}

func (j *shellJudge) redirect(n *syntax.Redirect) {
	target := j.value(n.Word)
	switch {
	case n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc || n.Op == syntax.WordHdoc:
	case (n.Op == syntax.DplIn || n.Op == syntax.DplOut) && strings.Trim(target, "0123456789-") == "":
	case target == unknown || strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/"):
		j.cannotJudge("a redirection to " + target)
	default:
		if n.Op == syntax.RdrIn || n.Op == syntax.RdrInOut {
			j.note(j.Read(target))
		}
		if n.Op != syntax.RdrIn {
			j.note(j.Write(target))
		}
	}
}
