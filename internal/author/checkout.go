package author

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/registry"
	"github.com/skillmoor/skillmoor/sandbox"
)

// Checkout is an author's clean work tree, and the remote that it publishes to. It goes
// through the author's own git, so whatever git push can reach, it can.
type Checkout struct {
	Head   plumbing.Hash
	Remote string

	git      gitcmd.In
	tags     map[string]plumbing.Hash // the remote's
	branches []plumbing.Hash          // likewise
}

// OpenCheckout checks that the work tree at root is committed: no tracked file has changed,
// and the skill's folder holds no other.
func OpenCheckout(ctx context.Context, root, skillDir, remote string) (*Checkout, error) {
	c := &Checkout{git: gitcmd.In(root), Remote: remote}
	head, err := c.git.Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, fault.New(fault.Usage, "a release is a commit, and there is none here: %v", err).WithHint("commit the skill to a git repository that has a remote")
	}
	c.Head = plumbing.NewHash(head)
	changed, changedErr := c.git.Fields(ctx, nil, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
	untracked, err := c.git.Fields(ctx, nil, "ls-files", "-z", "--others", "--exclude-standard", "--", gitcmd.Literal(skillDir))
	if err := cmp.Or(changedErr, err); err != nil {
		return nil, err
	}
	for i := range changed {
		changed[i] = changed[i][len("XY "):]
	}
	if dirty := slices.Concat(changed, untracked); len(dirty) > 0 {
		return nil, fault.New(fault.Usage, "there are uncommitted changes, which the release would not have").WithDetails(text.Some(dirty, 10)...).WithHint("commit or stash them")
	}
	return c, c.chooseRemote(ctx)
}

func (c *Checkout) chooseRemote(ctx context.Context) error {
	list, err := c.git.Line(ctx, "remote")
	if err != nil {
		return err
	}
	remotes := strings.Fields(list)
	branch, _ := c.git.Line(ctx, "symbolic-ref", "--quiet", "--short", "HEAD") // it may be detached
	upstream, _ := c.git.Line(ctx, "config", "branch."+branch+".remote")       // or have no upstream
	if c.Remote == "" && len(remotes) == 1 {
		c.Remote = remotes[0]
	}
	if c.Remote = cmp.Or(c.Remote, strings.TrimPrefix(upstream, "."), "origin"); !slices.Contains(remotes, c.Remote) {
		return fault.New(fault.Usage, "this repository has no remote named %s", c.Remote).WithHint("git remote add %s URL, or choose one with --remote", text.Arg(c.Remote))
	}
	return nil
}

// FetchReleases learns the remote's tags, which say what is published, and fetches the
// releases that this clone lacks. It changes none of the clone's refs.
func (c *Checkout) FetchReleases(ctx context.Context) error {
	listing, err := c.git.Line(ctx, "ls-remote", "--heads", "--tags", "--", c.Remote)
	if err != nil {
		return c.unreachable(err)
	}
	c.tags = map[string]plumbing.Hash{}
	for line := range strings.Lines(listing) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if tag, isTag := strings.CutPrefix(name, "refs/tags/"); !isTag {
			c.branches = append(c.branches, plumbing.NewHash(id))
		} else if _, version := registry.ParseTag(strings.TrimSuffix(tag, "^{}")); version != nil {
			c.tags[strings.TrimSuffix(tag, "^{}")] = plumbing.NewHash(id) // an annotated tag's commit comes second
		}
	}
	names := slices.Sorted(maps.Keys(c.tags))
	var ids, lacking []byte
	for _, name := range names {
		ids = append(ids, c.tags[name].String()+"\n"...)
	}
	answers, err := c.git.Output(ctx, ids, "cat-file", "--batch-check")
	for i, answer := range slices.Collect(strings.Lines(string(answers))) {
		if strings.HasSuffix(answer, " missing\n") {
			lacking = append(lacking, "refs/tags/"+names[i]+"\n"...)
		}
	}
	if err == nil && lacking != nil {
		_, err = c.git.Output(ctx, lacking, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--stdin", "--", c.Remote)
	}
	return c.unreachable(err)
}

func (c *Checkout) unreachable(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.FetchFailed, "%v", err).WithHint("see that git can fetch from and push to %s", c.Remote)
}

// Refs returns the refs that the remote would have with HEAD as its branch, and with the
// tag there too unless that is empty.
func (c *Checkout) Refs(tag string) gitfetch.Refs {
	refs := gitfetch.Refs{Default: "HEAD", Branches: map[string]plumbing.Hash{"HEAD": c.Head}, Tags: maps.Clone(c.tags)}
	if tag != "" {
		refs.Tags[tag] = c.Head
	}
	return refs
}

// CheckTagFree fails if the tag exists, at another commit, on the remote or in this clone.
func (c *Checkout) CheckTagFree(ctx context.Context, tag string) error {
	if _, published := c.tags[tag]; published {
		return fault.New(fault.WouldOverwrite, "%s already has the tag %s", c.Remote, tag).WithHint("a version is never republished: choose another")
	}
	if local, _ := c.git.Line(ctx, "rev-parse", "--quiet", "--verify", "refs/tags/"+tag+"^{commit}"); local != "" && local != c.Head.String() {
		return fault.New(fault.WouldOverwrite, "this clone has an unpublished tag %s, at another commit", tag).WithHint("git tag --delete %s", text.Arg(tag))
	}
	return nil
}

// beyond is the input that has git list HEAD's commits which none of some tips has.
func (c *Checkout) beyond(tips []plumbing.Hash) []byte {
	input := fmt.Appendln(nil, c.Head)
	for _, tip := range tips {
		input = fmt.Appendf(input, "^%s\n", tip)
	}
	return input
}

// OnRemoteBranch reports whether one of the remote's branches is known to hold HEAD.
func (c *Checkout) OnRemoteBranch(ctx context.Context) bool {
	commits, err := c.git.Output(ctx, c.beyond(c.branches), "rev-list", "--max-count=1", "--ignore-missing", "--stdin")
	return err == nil && len(commits) == 0
}

// UnpushedSecrets returns the files that may hold a secret in the commits that a push of HEAD would give the remote.
func (c *Checkout) UnpushedSecrets(ctx context.Context) ([]string, error) {
	changed := func(more ...string) ([]string, error) {
		args := slices.Concat(strings.Fields("log -z -m --root --format= --name-only --no-renames --no-show-signature --diff-filter=AM --ignore-missing --stdin"),
			more, []string{"--not", "--remotes=" + c.Remote})
		names, err := c.git.Output(ctx, c.beyond(slices.AppendSeq(slices.Clone(c.branches), maps.Values(c.tags))), args...)
		return strings.FieldsFunc(string(names), func(r rune) bool { return r == 0 }), err
	}
	files, err := changed()
	keys, keysErr := changed(`-GPRIVATE KEY( BLOCK)?-----(\\n|.?$)`)
	files = slices.DeleteFunc(files, func(name string) bool { return !sandbox.IsSecret(path.Base(name), false) })
	return slices.Compact(slices.Sorted(slices.Values(append(files, keys...)))), cmp.Or(err, keysErr)
}

// Push gives the remote the tag, at HEAD, and only then makes it here. It never forces, so
// of two authors who race for one version, one fails.
func (c *Checkout) Push(ctx context.Context, tag string) error {
	ref := "refs/tags/" + tag
	local, _ := c.git.Line(ctx, "rev-parse", "--quiet", "--verify", ref) // the author's own, perhaps signed
	if _, err := c.git.Line(ctx, "push", "--quiet", "--no-follow-tags", "--", c.Remote, cmp.Or(local, c.Head.String())+":"+ref); err != nil || local != "" {
		return c.unreachable(err)
	}
	_, err := c.git.Line(ctx, "update-ref", ref, c.Head.String())
	return err
}
