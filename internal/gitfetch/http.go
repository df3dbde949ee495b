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
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/source"
)

const (
	attempts       = 3
	firstBackoff   = 150 * time.Millisecond
	longestWait    = 10 * time.Second
	defaultTimeout = 30 * time.Second
	service        = "git-upload-pack"
)

var errStalled = errors.New("stalled")

var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	transport.ReadBufferSize = 64 << 10
	return transport
})

// httpTransport is git's smart HTTP (gitprotocol-http).
type httpTransport struct {
	src      source.Source
	origin   *url.URL // the only place that gets the login
	base     string   // where the repository is, after any redirect of the greeting
	timeout  time.Duration
	received func(int)
}

func newHTTPTransport(src source.Source, received func(int)) (*httpTransport, error) {
	origin, err := url.Parse(src.URL)
	if err != nil {
		return nil, err
	}
	t := &httpTransport{src: src, origin: origin, base: src.URL, timeout: defaultTimeout, received: received}
	if setting := os.Getenv("SKILLMOOR_TIMEOUT"); setting != "" {
		if t.timeout, err = time.ParseDuration(setting); err != nil || t.timeout <= 0 {
			return nil, fault.New(fault.Usage, "SKILLMOOR_TIMEOUT is %q, which is not a duration", setting).
				WithHint("give a number and a unit, such as 90s")
		}
	}
	return t, nil
}

func (t *httpTransport) greet(ctx context.Context, read func(*bufio.Reader) error) error {
	return t.exchange(ctx, nil, read)
}

// exchange posts request, or gets the greeting if it is nil, and retries passing failures.
func (t *httpTransport) exchange(ctx context.Context, request []byte, read func(*bufio.Reader) error) error {
	for attempt, wait := 1, firstBackoff; ; attempt, wait = attempt+1, wait*3 {
		err := t.attempt(ctx, request, read)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, errStalled) {
			return fault.New(fault.FetchFailed, "%s sent nothing for %v", t.src.URL, t.timeout).
				WithHint("try again, or allow more time with SKILLMOOR_TIMEOUT=2m")
		}
		if err == nil || !fromNetwork(err) {
			return err
		}
		if busy, ok := errors.AsType[*busyError](err); ok {
			wait = max(wait, busy.retryAfter)
		}
		if attempt == attempts || wait > longestWait || lasting(err) {
			return t.unreachable(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// fromNetwork tells the wire's failures from those that already have their explanation,
// and from the cache's disk.
func fromNetwork(err error) bool {
	_, explained := errors.AsType[*fault.Error](err)
	_, writing := errors.AsType[*fs.PathError](err)
	_, renaming := errors.AsType[*os.LinkError](err)
	return !explained && !writing && !renaming && !refused(err) && !errors.Is(err, errTooMuch)
}

// lasting reports whether trying again is pointless.
func lasting(err error) bool {
	dns, lookup := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || lookup && dns.IsNotFound
}

func (t *httpTransport) unreachable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text repeats the URL, and a redirect may have put a secret there
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the answer broke off")
	}
	return fault.New(fault.FetchFailed, "cannot fetch from %s: %v", t.src.URL, err).
		WithHint("check the URL and the network; --offline uses only what is cached")
}

func (t *httpTransport) attempt(ctx context.Context, request []byte, read func(*bufio.Reader) error) (err error) {
	// The time-out is on silence, not on the whole transfer: a large pack may take long.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(t.timeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	response, err := t.send(ctx, request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if err := t.check(response, request == nil); err != nil {
		return err
	}
	if request == nil {
		moved := *response.Request.URL
		moved.User, moved.RawQuery = nil, ""
		t.base = strings.TrimSuffix(moved.String(), "/info/refs")
	}
	return read(bufio.NewReader(watchedReader{response.Body, func(n int) {
		watchdog.Reset(t.timeout)
		t.received(n)
	}}))
}

func (t *httpTransport) send(ctx context.Context, request []byte) (*http.Response, error) {
	method, address := http.MethodPost, t.base+"/"+service
	if request == nil {
		method, address = http.MethodGet, t.base+"/info/refs?service="+service
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "git/2.0 (skillmoor)") // some forges route by this prefix
	req.Header.Set("Git-Protocol", "version=2")
	if request != nil {
		req.Header.Set("Content-Type", "application/x-"+service+"-request")
		req.Header.Set("Accept", "application/x-"+service+"-result")
	}
	t.authorize(req)
	return (&http.Client{Transport: sharedTransport(), CheckRedirect: t.redirect}).Do(req)
}

// authorize gives the login to the server it was meant for, and to no other. net/http
// alone would pass it on to a subdomain or another port.
func (t *httpTransport) authorize(req *http.Request) {
	req.Header.Del("Authorization")
	if login := t.src.Login; login != nil && req.URL.Scheme == t.origin.Scheme && req.URL.Host == t.origin.Host {
		password, _ := login.Password()
		req.SetBasicAuth(login.Username(), password)
	}
}

func (t *httpTransport) redirect(req *http.Request, via []*http.Request) error {
	switch {
	case len(via) > 5:
		return fault.New(fault.FetchFailed, "%s redirects without end", t.src.URL)
	case via[len(via)-1].URL.Scheme == "https" && req.URL.Scheme != "https":
		return fault.New(fault.FetchFailed, "%s redirects to an unencrypted address", t.src.URL)
	}
	req.Header.Del("Referer")
	t.authorize(req)
	return nil
}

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

func (t *httpTransport) check(response *http.Response, greeting bool) error {
	status := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
		return &busyError{status, time.Duration(seconds) * time.Second}
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fault.New(fault.FetchFailed, "%s is private or does not exist: the server answered %s", t.src.URL, status).
			WithHint("check the URL; for a private repository, clone it and add the clone by its file:// URL")
	case greeting && (code == http.StatusNotFound || code == http.StatusGone):
		return fault.New(fault.ProviderNotFound, "there is no repository at %s", t.src.URL).
			WithHint("check the URL: it should be one that git clone accepts")
	case code != http.StatusOK:
		return &refusal{"the server answered " + status}
	case greeting && !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-"+service):
		return fault.New(fault.ProviderNotFound, "%s does not answer as a git server", t.src.URL).
			WithHint("use the repository's clone URL; static (dumb HTTP) hosting is not supported")
	}
	return nil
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
