package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillmoor/skillmoor/internal/agent"
	"github.com/skillmoor/skillmoor/internal/text"
)

// This file is what stays denied, whatever is declared or granted.

var secretNames = strings.Fields(".envrc config.local.toml .ssh .gnupg .aws .netrc _netrc .git-credentials .npmrc .pypirc .pgpass")

// credentials are places in the user's home, beside those with one of the secretNames.
var credentials = strings.Fields(`.azure .kube .docker .password-store .vault-token .terraform.d .cargo/credentials .cargo/credentials.toml
	.gem/credentials .m2/settings.xml .gradle/gradle.properties .config/gh .config/glab-cli .config/gcloud .config/git/credentials .config/op
	.local/share/keyrings Library/Keychains .mozilla .config/google-chrome .config/chromium .bash_history .zsh_history .gitconfig
	.claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .config/github-copilot`)

// IsSecret reports whether a file or folder of that name usually holds secrets.
func IsSecret(name string, isDir bool) bool {
	name = strings.ToLower(name)
	if suffix, ok := strings.CutPrefix(name, ".env."); ok {
		return suffix != "example" && suffix != "sample" && suffix != "template"
	}
	return strings.HasSuffix(name, ".env") || isDir && (name == "secrets" || name == ".secrets") || slices.Contains(secretNames, name)
}

// protectedNames would let a script decide what git, skillmoor or an agent does next.
var protectedNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`.git .gitmodules .githooks .husky .pre-commit-config.yaml .github .gitlab-ci.yml skills.toml skills.lock .skillmoor
		.mcp.json .cursor .cursorrules .codex .gemini .vscode .opencode opencode.json claude.md claude.local.md agents.md gemini.md`) {
		names[name] = true
	}
	for _, a := range agent.All() {
		if top, _, _ := strings.Cut(a.ProjectDir, "/"); strings.HasPrefix(top, ".") {
			names[top] = true
		}
	}
	return names
})

func isProtected(name string) bool { return protectedNames()[strings.ToLower(name)] }

func guardedByName() []Rule {
	return []Rule{
		{Read, "any .env, .env.* but examples, *.env, secrets/, " + strings.Join(secretNames, ", "), false, "default"},
		{Write, "any " + strings.Join(slices.Sorted(maps.Keys(protectedNames())), ", "), false, "default"},
	}
}

var gitLogin = text.Pattern(`(?i)extraheader|://[^/\s]*@|password`)

// holdsGitLogin reports whether a file is a repository's configuration with a token in it, as a CI job's checkout has.
func holdsGitLogin(path string) bool {
	if path = filepath.Clean(path); filepath.Base(path) != "config" || !strings.Contains(path, ".git"+separator) {
		return false
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return err == nil && info.Mode().IsRegular() // too large to tell
	}
	config, _ := os.ReadFile(path)
	return gitLogin().Match(config)
}

func (r *Rules) addGuards() {
	p := &r.paths
	guard := func(access Access, pattern, path string) {
		if target, _ := resolve(path); target != "" {
			p.Areas = append(p.Areas, area{Rule: Rule{access, pattern, false, "default"}, Base: target, Whole: true})
		}
	}
	for _, name := range credentials {
		if p.Home != "" {
			guard(Read, "the user's credentials", filepath.Join(p.Home, name))
		}
	}
	// Dotfiles are often symlinks, to a place with another name.
	for _, dir := range []string{p.Project, p.Home} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); entry.Type() == os.ModeSymlink && IsSecret(name, true) {
				guard(Read, "what "+name+" leads to", filepath.Join(dir, name))
			} else if entry.Type() == os.ModeSymlink && isProtected(name) {
				guard(Write, "what "+name+" leads to", filepath.Join(dir, name))
			}
		}
	}
}
