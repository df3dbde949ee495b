package gitfetch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

const receivePack = "git-receive-pack"

// creation is a push that can only make a branch: it tells the server that there is none yet, and git holds it to that.
type creation struct {
	branch string
	commit plumbing.Hash
	pack   []byte

	banded, existed bool
}

// CreateBranch pushes a change as a new branch. It returns its tip; if there is one of that name, it leaves it alone.
func CreateBranch(ctx context.Context, src source.Source, options Options, branch string, change Change) (commit plumbing.Hash, err error) {
	a, err := locate(src, options, true)
	if err != nil {
		return commit, err
	}
	c := &creation{branch: branch}
	if c.commit, c.pack, err = change.pack(); err != nil {
		return commit, err
	}
	switch {
	case a.IsLocal():
		err = c.through(ctx, a, func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, "git", "receive-pack", a.Dir) })
	case a.Scheme == source.SSH:
		if a.terminal != nil {
			defer a.terminal()()
		}
		err = c.through(ctx, a, func(ctx context.Context) *exec.Cmd {
			return findSSH(ctx, a).command(ctx, a, a.terminal != nil, receivePack)
		})
	default:
		err = c.overHTTP(ctx, a)
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Reason == fault.NotAllowed {
		failure.Message = strings.Replace(failure.Message, "to read", "to push to", 1)
		failure.Hint = strings.NewReplacer("may read", "may write to", "git clone", "git push").Replace(failure.Hint)
	} else if err != nil && !ok && ctx.Err() == nil {
		err = fault.New(fault.FetchFailed, "%s rejected the push of %s: %v", a.name, branch, err).WithHint("check that you may create branches there")
	}
	return c.commit, err
}

// request reads what the server has, and returns what to send it.
func (c *creation) request(r *bufio.Reader) ([]byte, error) {
	g, err := readGreeting(r)
	if err != nil {
		return nil, err
	}
	var m message
	if tip, exists := g.refs.Branches[c.branch]; exists {
		c.commit, c.existed = tip, true
		m.flush()
		return m.Bytes(), nil
	}
	command := fmt.Sprintf("%s %s refs/heads/%s\x00report-status", plumbing.ZeroHash, c.commit, c.branch)
	if c.banded = slices.Contains(g.offered, "side-band-64k"); c.banded {
		command += " side-band-64k"
	}
	m.line(command)
	m.flush()
	return append(m.Bytes(), c.pack...), nil
}

// report reads the server's verdict, with what its hooks said.
func (c *creation) report(r *bufio.Reader) error {
	var said bytes.Buffer
	if c.banded {
		bands := sideband.NewDemuxer(sideband.Sideband64k, io.LimitReader(r, 1<<20))
		bands.Progress = &said
		r = bufio.NewReader(&untilEnd{r: bands})
	}
	verdicts, err := newLines(r).section()
	if slices.Contains(verdicts, "ok refs/heads/"+c.branch) {
		return nil
	} else if len(verdicts) == 0 {
		return cmp.Or(err, errMalformed)
	}
	_, _ = io.Copy(io.Discard, r)
	why := strings.TrimPrefix(verdicts[len(verdicts)-1], "ng refs/heads/"+c.branch)
	return &refusal{brief(why + "; " + said.String())}
}

func brief(said string) string {
	return strings.Trim(strings.Join(text.Some(strings.Fields(source.RedactURLs(said)), 80), " "), "; ")
}

func (c *creation) overHTTP(ctx context.Context, a *address) error {
	repo, err := url.Parse(a.URL)
	if err != nil {
		return err
	}
	w, base, request := newWeb(a, repo), a.URL, []byte(nil)
	err = w.do(ctx, call{url: base + "/info/refs?service=" + receivePack, read: func(response *http.Response, body *bufio.Reader) (err error) {
		if response.StatusCode != http.StatusOK {
			return refusalIn(response)
		}
		base = baseOf(response)
		request, err = c.request(body)
		return err
	}})
	if err != nil || c.existed {
		return err
	}
	return w.do(ctx, callTo(base, receivePack, request, c.report))
}

// through talks to a program that is git-receive-pack, or leads to it.
func (c *creation) through(ctx context.Context, a *address, command func(context.Context) *exec.Cmd) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 4*a.timeout, a.stalled()) // a password may have to be typed
	defer cancel()
	var said bytes.Buffer
	cmd := command(ctx)
	cmd.Stderr, cmd.WaitDelay = &said, gitcmd.Linger
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })()
	answers := bufio.NewReader(out)
	request, err := c.request(answers)
	_, _ = in.Write(request) // if it has gone, reading tells why
	_ = in.Close()
	if err == nil && !c.existed {
		err = c.report(answers)
	}
	_ = cmd.Wait()
	if err != nil && said.Len() > 0 && !refused(err) {
		err = errors.New(brief(said.String()))
	}
	return cmp.Or(context.Cause(ctx), err)
}
