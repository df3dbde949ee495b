package gitfetch

import (
	"bufio"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
)

const service = "git-upload-pack"

// httpTransport is git's smart HTTP (gitprotocol-http).
type httpTransport struct {
	*web
	base string // where the repository is, after any redirect of the greeting
}

func newHTTPTransport(a *address) (*httpTransport, error) {
	repo, err := url.Parse(a.URL)
	return &httpTransport{newWeb(a, repo), a.URL}, err
}

func (t *httpTransport) streams() int { return 4 }
func (t *httpTransport) close()       {}

func (t *httpTransport) greet(ctx context.Context) (g *greeting, err error) {
	read := func(response *http.Response, body *bufio.Reader) (err error) {
		switch code := response.StatusCode; {
		case code == http.StatusNotFound || code == http.StatusGone:
			failure := t.notFound("")
			if sent := t.keyring.login(response.Request.URL); sent != nil { // forges hide what a login may not see
				failure.Hint = "check the URL, and that " + sent.from + " may see the repository"
			}
			return failure
		case code != http.StatusOK:
			return refusalIn(response)
		case !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-"+service):
			return fault.New(fault.ProviderNotFound, "%s does not answer as a git server", t.name).
				WithHint("use the repository's clone URL; static (dumb HTTP) hosting is not supported").Because(fault.NoSuchRepository)
		}
		t.base = baseOf(response)
		g, err = readGreeting(body)
		return err
	}
	err = t.do(ctx, call{url: t.base + "/info/refs?service=" + service, header: http.Header{"Git-Protocol": {"version=2"}}, read: read})
	return g, err
}

// baseOf returns where a greeting says that the repository is, after any redirect.
func baseOf(response *http.Response) string {
	moved := *response.Request.URL
	moved.User, moved.RawQuery = nil, ""
	return strings.TrimSuffix(moved.String(), "/info/refs")
}

func (t *httpTransport) exchange(ctx context.Context, request []byte, read func(*bufio.Reader) error) error {
	return t.do(ctx, t.post(request, read))
}

func (t *httpTransport) post(request []byte, read func(*bufio.Reader) error) call {
	c := callTo(t.base, service, request, read)
	c.header.Set("Git-Protocol", "version=2")
	return c
}

// callTo returns the request to one of a repository's services.
func callTo(base, name string, request []byte, read func(*bufio.Reader) error) call {
	header := http.Header{"Content-Type": {"application/x-" + name + "-request"}, "Accept": {"application/x-" + name + "-result"}}
	return call{base + "/" + name, header, request, func(response *http.Response, body *bufio.Reader) error {
		if response.StatusCode != http.StatusOK {
			return refusalIn(response)
		}
		return read(body)
	}}
}

func refusalIn(response *http.Response) error {
	return &refusal{"the server answered " + statusOf(response)}
}

// foresee sends a request while the greeting is still on its way, which saves a round trip. It
// tries once, and asks for no login. After the greeting, answered waits for it, and says whether read got the repository's answer.
func (t *httpTransport) foresee(ctx context.Context, request []byte, read func(*bufio.Reader) error) (answered func() bool) {
	c, base, done := t.post(request, read), t.base, make(chan error, 1)
	go func() { done <- t.attempt(ctx, c) }()
	return func() bool { return <-done == nil && t.base == base }
}

func (t *httpTransport) lfs(context.Context) (*web, link, error) {
	return t.web, link{Href: strings.TrimSuffix(t.base, ".git") + lfsPath}, nil
}
