package gitfetch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
)

const (
	attempts     = 3
	firstBackoff = 150 * time.Millisecond
	longestWait  = 10 * time.Second
)

var errStalled = errors.New("stalled")

// web makes one remote's HTTP requests: with its logins, and again after a passing failure.
type web struct {
	*address
	keyring *keyring
}

func newWeb(a *address, repo *url.URL) *web {
	return &web{a, &keyring{repo: repo, typed: a.Login, terminal: a.terminal, timeout: a.timeout, origins: map[string]*tries{}}}
}

// call is one request. With a body it is a POST.
type call struct {
	url    string
	header http.Header
	body   []byte
	// read is given any answer but a 401, a 403 or a passing failure. It may be called again.
	read func(*http.Response, *bufio.Reader) error
}

// challenge is a 401, and the login that got it.
type challenge struct {
	at   *url.URL
	sent *login
}

func (*challenge) Error() string { return "401 Unauthorized" }

// busyError is an HTTP status that may pass.
type busyError struct {
	status     string
	retryAfter time.Duration
}

func (e *busyError) Error() string {
	if e.retryAfter > 0 {
		return fmt.Sprintf("the server answered %s, and asks to wait %v", e.status, e.retryAfter)
	}
	return "the server answered " + e.status
}

func (w *web) do(ctx context.Context, c call) error {
	for attempt, wait := 1, firstBackoff; ; {
		err := w.attempt(ctx, c)
		asked, challenged := errors.AsType[*challenge](err)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case challenged && c.header.Get("Authorization") == "" && w.keyring.refuse(ctx, asked.at, asked.sent):
			continue
		case challenged:
			return w.keyring.denial(w.name, asked.at, asked.Error())
		case errors.Is(err, errStalled):
			return w.stalled()
		case err == nil || !fromNetwork(err):
			return err
		}
		if busy, ok := errors.AsType[*busyError](err); ok {
			wait = max(wait, busy.retryAfter)
		}
		if attempt == attempts || wait > longestWait || lasting(err) {
			return w.unreachable(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		attempt, wait = attempt+1, wait*3
	}
}

// fromNetwork tells the wire's failures from those that already have their explanation,
// and from the cache's disk.
func fromNetwork(err error) bool {
	_, explained := errors.AsType[*fault.Error](err)
	file, writing := errors.AsType[*fs.PathError](err)
	_, renaming := errors.AsType[*os.LinkError](err)
	return !explained && (!writing || strings.HasPrefix(file.Path, "|")) && !renaming && !refused(err) && !errors.Is(err, errTooMuch)
}

// lasting reports whether trying again is pointless.
func lasting(err error) bool {
	dns, lookup := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || lookup && dns.IsNotFound
}

func (w *web) attempt(ctx context.Context, c call) (err error) {
	// The time-out is on silence, not on the whole transfer: a large pack may take long.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(w.timeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	response, sent, err := w.send(ctx, c)
	if err != nil {
		return err
	}
	defer func() {
		if err == nil || response.StatusCode == http.StatusUnauthorized {
			_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // reading to the end lets the connection be used again
		}
		_ = response.Body.Close()
	}()
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
		return &busyError{statusOf(response), time.Duration(seconds) * time.Second}
	case code == http.StatusUnauthorized:
		return &challenge{response.Request.URL, sent}
	case code == http.StatusForbidden:
		return w.keyring.denial(w.name, response.Request.URL, statusOf(response))
	case code == http.StatusProxyAuthRequired:
		return fault.New(fault.FetchFailed, "the proxy does not allow fetching %s: it answered %s", w.name, statusOf(response)).
			WithHint("put its login in the proxy's URL").Because(fault.NotAllowed)
	case code == http.StatusOK:
		w.keyring.accept(ctx, sent)
	}
	return c.read(response, bufio.NewReader(watchedReader{response.Body, func(n int) {
		watchdog.Reset(w.timeout)
		w.advance(Advance{Bytes: n})
	}}))
}

// statusOf leaves out the server's own words for it.
func statusOf(response *http.Response) string {
	return fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

// send returns the answer at the end of any redirects, and the login that went with the last request.
func (w *web) send(ctx context.Context, c call) (response *http.Response, sent *login, err error) {
	method := http.MethodGet
	if c.body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url, bytes.NewReader(c.body))
	if err != nil {
		return nil, nil, fault.New(fault.FetchFailed, "%s names an address that is not a URL", w.name)
	}
	first := originOf(request.URL)
	sent = w.dress(request, c, first)
	response, err = (&http.Client{Transport: router{w.config}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		case len(via) > 5:
			return fault.New(fault.FetchFailed, "%s redirects without end", w.name)
		case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
			return fault.New(fault.FetchFailed, "%s redirects to an unencrypted address", w.name)
		}
		sent = w.dress(next, c, first)
		return nil
	}}).Do(request)
	return response, sent, err
}

// dress gives a request the headers that are meant for its origin, and no others. net/http
// alone would pass a login on to a subdomain or another port.
func (w *web) dress(request *http.Request, c call, first string) (sent *login) {
	request.Header = http.Header{"User-Agent": {"git/2.0 (skillmoor)"}} // some forges route by this prefix
	for name, values := range c.header {
		if originOf(request.URL) == first || slices.Contains([]string{"Accept", "Content-Type", "Git-Protocol"}, name) {
			request.Header[name] = values
		}
	}
	if originOf(request.URL) == originOf(w.keyring.repo) {
		extras := w.config.HTTP(w.keyring.repo, "extraheader")
		for i, extra := range extras {
			if name, value, ok := strings.Cut(extra, ":"); ok && !slices.Contains(extras[i:], "") { // an empty one clears the list
				request.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
			}
		}
	}
	if sent = w.keyring.login(request.URL); sent != nil && c.header.Get("Authorization") == "" {
		request.SetBasicAuth(sent.name, sent.password)
	}
	return sent
}

// watchedReader reports each count of bytes read.
type watchedReader struct {
	r     io.Reader
	watch func(int)
}

func (w watchedReader) Read(b []byte) (int, error) {
	n, err := w.r.Read(b)
	w.watch(n)
	return n, err
}
