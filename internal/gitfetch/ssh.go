package gitfetch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/internal/text"
)

// sshTransport runs git-upload-pack through the user's ssh. In version 2 of the protocol one
// connection serves every request; in version 0 it ends with its first.
type sshTransport struct {
	*address
	program  *sshProgram
	attended bool // connecting needs the user, for a passphrase or a new host key
	open     *session
}

// sshItself is the exit status of ssh when the failure is not the remote program's.
const sshItself = 255

// session is a running ssh.
type session struct {
	cmd      *exec.Cmd
	in       io.WriteCloser
	out      *bufio.Reader
	said     tail
	stop     context.CancelCauseFunc
	ended    context.Context
	watchdog *time.Timer
	v2       bool
}

// tail keeps the end of what a program says, where its complaint is.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	const most = 2048
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, b...)
	t.text = t.text[max(len(t.text)-most, 0):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return source.RedactURLs(strings.Join(strings.Fields(string(t.text)), " "))
}

func (t *sshTransport) streams() int { return 1 }

// close says goodbye, and does not wait for ssh to.
func (t *sshTransport) close() {
	if s := t.open; s != nil {
		t.open = nil
		_, _ = s.in.Write(pktline.FlushPkt)
		_ = s.in.Close()
		s.watchdog.Reset(t.timeout)
		go s.end()
	}
}

// end returns ssh's exit status.
func (s *session) end() int {
	_ = s.in.Close()
	_ = s.cmd.Wait()
	s.watchdog.Stop()
	s.stop(nil)
	return s.cmd.ProcessState.ExitCode()
}

// start runs a program on the server. The session outlives the context of any one request.
func (t *sshTransport) start(ctx context.Context, program string, more ...string) (*session, error) {
	if t.program == nil {
		t.program = new(findSSH(ctx, t.address))
	}
	s := &session{}
	s.ended, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	s.cmd = t.program.command(s.ended, t.address, t.attended, program, more...)
	s.cmd.Stderr = &s.said
	in, inErr := s.cmd.StdinPipe()
	out, outErr := s.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.cmd.Start()); err != nil {
		s.stop(nil)
		return nil, fault.New(fault.FetchFailed, "cannot run ssh for %s: %v", t.name, err).WithHint("install OpenSSH, or use the repository's https:// URL; every pin stays as it is")
	}
	// A child of ssh may hold the pipes open after ssh is killed.
	context.AfterFunc(s.ended, func() { _, _ = in.Close(), out.Close() })
	if s.watchdog = time.AfterFunc(t.timeout, func() { s.stop(errStalled) }); t.attended {
		s.watchdog.Stop() // a person may take as long as they like
	}
	s.in, s.out = in, bufio.NewReaderSize(watchedReader{out, func(n int) {
		s.watchdog.Reset(t.timeout)
		t.advance(Advance{Bytes: n})
	}}, 64<<10)
	return s, nil
}

// talk has read take from the session, which it ends if that fails.
func (t *sshTransport) talk(ctx context.Context, s *session, read func() error) (status int, err error) {
	defer context.AfterFunc(ctx, func() { s.stop(nil) })()
	if err = read(); err == nil {
		s.watchdog.Stop()
		return 0, nil
	}
	stalled := errors.Is(context.Cause(s.ended), errStalled)
	s.watchdog.Reset(time.Second) // if it is ending anyway, its last words say why
	switch status = s.end(); {
	case ctx.Err() != nil:
		return status, context.Cause(ctx)
	case stalled:
		return status, t.stalled()
	}
	return status, err
}

// connect starts a program and reads its first words. If ssh would have had to ask
// something and there is a user, it tries again with them.
func (t *sshTransport) connect(ctx context.Context, first func(*session) error, program string, more ...string) (*session, error) {
	if t.attended {
		defer t.terminal()()
	}
	s, err := t.start(ctx, program, more...)
	if err != nil {
		return nil, err
	}
	status, err := t.talk(ctx, s, func() error { return first(s) })
	if _, explained := errors.AsType[*fault.Error](err); err == nil || explained || ctx.Err() != nil {
		return s, err
	}
	failure := t.diagnose(status == sshItself, s.said.String(), err)
	if status == sshItself && failure.Reason != fault.Unreachable && t.terminal != nil && !t.attended {
		t.attended = true
		return t.connect(ctx, first, program, more...)
	}
	return s, failure
}

var (
	saysAbsent = text.Pattern(`(?i)does not appear to be a git repos|(?:repository|project).{0,80}(?:not (?:be )?found|does not exist)|(?:cannot find|no such|unknown) repos`)
	saysDenied = text.Pattern(`(?i)denied|permission|not (?:allowed|authori[sz]ed)|unauthori[sz]ed|authentication fail|no supported authentication`)
)

// diagnose tells from ssh's words, or the server's, why there was no greeting.
func (t *sshTransport) diagnose(bySSH bool, said string, cause error) *fault.Error {
	if refused(cause) || said == "" {
		said = strings.TrimSpace(said + " " + cause.Error())
	}
	destination, port, _ := t.SSH()
	try := "ssh " + strings.TrimPrefix("-p "+port+" ", "-p  ") + text.Arg(destination)
	switch {
	case strings.Contains(said, "HOST IDENTIFICATION HAS CHANGED") || strings.Contains(said, "has changed and you have requested strict"):
		return fault.New(fault.FetchFailed, "the host key of %s has changed", t.name).Because(fault.UnknownHostKey).
			WithHint("someone may be posing as the server: ask its administrator before you change known_hosts")
	case strings.Contains(said, "Host key verification failed") || strings.Contains(said, "host key is not cached"):
		return fault.New(fault.FetchFailed, "unknown host key for %s", t.name).Because(fault.UnknownHostKey).
			WithHint("run %s once and compare the fingerprint, or add the key to known_hosts", try)
	case !bySSH && saysAbsent().MatchString(said):
		return t.notFound(said)
	case saysDenied().MatchString(said) && !strings.Contains(said, "connect to host"):
		return fault.New(fault.FetchFailed, "not allowed to read %s: %s", t.name, said).Because(fault.NotAllowed).
			WithHint("check which key %s offers; one with a passphrase must be in the agent, unless there is a terminal", try)
	case bySSH:
		return fault.List(t.unreachable(errors.New(said)))[0]
	}
	return fault.New(fault.FetchFailed, "%s does not answer as a git server: %s", t.name, said).WithHint("check that git clone works there")
}

func (t *sshTransport) greet(ctx context.Context) (g *greeting, err error) {
	t.close()
	s, err := t.connect(ctx, func(s *session) (err error) {
		g, err = readGreeting(s.out)
		return err
	}, service)
	if err == nil {
		t.open, s.v2 = s, g.v2
	}
	return g, err
}

func (t *sshTransport) exchange(ctx context.Context, request []byte, read func(*bufio.Reader) error) error {
	for attempt := 1; ; attempt++ {
		if t.open == nil {
			if _, err := t.greet(ctx); err != nil {
				return err
			}
		}
		s := t.open
		t.open = nil
		s.watchdog.Reset(t.timeout)
		status, err := t.talk(ctx, s, func() error {
			_, _ = s.in.Write(request) // if the server has gone, reading tells why
			return read(s.out)
		})
		// A connection that ssh lost is no refusal, though both leave no answer.
		lost := status == sshItself && (fromNetwork(err) || refused(err))
		switch {
		case err == nil && s.v2:
			t.open = s
			return nil
		case err == nil:
			s.watchdog.Reset(t.timeout)
			go s.end()
			return nil
		case ctx.Err() != nil || !lost && !fromNetwork(err):
			return err
		case attempt == attempts:
			return t.unreachable(errors.New(cmp.Or(s.said.String(), err.Error())))
		}
	}
}

// lfs asks the server where its LFS files are, and for a login there. Where it has no such
// program, they are at the same host and path over HTTPS.
func (t *sshTransport) lfs(ctx context.Context) (*web, link, error) {
	destination, _, repo := t.SSH()
	host := destination[strings.LastIndex(destination, "@")+1:]
	guess := &url.URL{Scheme: "https", Host: host, Path: "/" + strings.TrimSuffix(strings.Trim(repo, "/"), ".git")}
	var endpoint link
	s, err := t.connect(ctx, func(s *session) error { return json.NewDecoder(io.LimitReader(s.out, 1<<20)).Decode(&endpoint) }, "git-lfs-authenticate", "download")
	if err == nil {
		s.watchdog.Reset(t.timeout)
		go s.end()
	} else if s == nil || !strings.Contains(s.said.String(), "git-lfs-authenticate") {
		return nil, link{}, err
	}
	endpoint.Href = cmp.Or(endpoint.Href, guess.String()+lfsPath)
	return newWeb(t.address, guess), endpoint, nil
}
