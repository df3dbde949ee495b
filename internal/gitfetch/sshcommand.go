package gitfetch

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/gitcmd"
)

// sshProgram is the user's ssh, chosen as git chooses it.
type sshProgram struct {
	words   []string // to which the arguments are added
	variant string   // which options it takes, by git's ssh.variant
}

func findSSH(ctx context.Context, a *address) sshProgram {
	p := sshProgram{words: []string{cmp.Or(os.Getenv("GIT_SSH"), "ssh")}}
	program := p.words[0]
	if line := strings.TrimSpace(cmp.Or(os.Getenv("GIT_SSH_COMMAND"), a.config.Get("core", "sshcommand"))); line != "" {
		p.words, program = []string{"sh", "-c", line + ` "$@"`, "ssh"}, strings.Trim(strings.Fields(line)[0], `"'`)
	}
	if p.variant = cmp.Or(os.Getenv("GIT_SSH_VARIANT"), a.config.Get("ssh", "variant"), "auto"); p.variant != "auto" {
		return p
	}
	switch p.variant = strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/"))), ".exe"); p.variant {
	case "ssh", "plink", "tortoiseplink":
	default: // a wrapper takes OpenSSH's options if it passes this one on
		ctx, cancel := context.WithTimeout(ctx, a.timeout)
		defer cancel()
		destination, _, _ := a.SSH()
		if p.variant = "ssh"; gitcmd.Detached(exec.CommandContext(ctx, p.words[0], slices.Concat(p.words[1:], []string{"-G", destination})...)).Run() != nil {
			p.variant = "simple"
		}
	}
	return p
}

// command runs a program of git's on the repository. Unless attended, it cannot ask anything.
// Package source has made sure that no part of the address starts with a hyphen.
func (p sshProgram) command(ctx context.Context, a *address, attended bool, program string, more ...string) *exec.Cmd {
	destination, port, repo := a.SSH()
	args, portOption, batch := slices.Clone(p.words[1:]), "-P", []string{"-batch"}
	switch p.variant {
	case "simple":
		portOption, batch = "-p", nil
	case "plink", "putty", "tortoiseplink":
	default:
		args, portOption, batch = append(args, "-o", "SendEnv=GIT_PROTOCOL"), "-p", []string{"-o", "BatchMode=yes"}
	}
	if !attended && os.Getenv("SSH_ASKPASS_REQUIRE") != "force" { // which is how a script supplies a passphrase
		args = append(args, batch...)
	}
	if port != "" {
		args = append(args, portOption, port)
	}
	remote := append([]string{program, "'" + strings.ReplaceAll(repo, "'", `'\''`) + "'"}, more...)
	cmd := exec.CommandContext(ctx, p.words[0], append(args, destination, strings.Join(remote, " "))...)
	if cmd.Env, cmd.WaitDelay = append(os.Environ(), "GIT_PROTOCOL=version=2"), gitcmd.Linger; attended {
		return cmd
	}
	return gitcmd.Detached(cmd)
}
