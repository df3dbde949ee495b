package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"syscall"
	"time"
)

// proxy is a confined command's only way out: plain HTTP, and CONNECT for all else.
type proxy struct {
	rules   *Rules
	refused func(Verdict)
	plain   httputil.ReverseProxy
}

type refusal struct{ Verdict }

func (r refusal) Error() string { return r.Subject + " is refused: " + r.Rule }

func newProxy(rules *Rules, refused func(Verdict)) *http.Server {
	p, quiet := &proxy{rules: rules, refused: refused}, log.New(io.Discard, "", 0)
	p.plain = httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: &http.Transport{DialContext: p.dial}, ErrorHandler: p.fail, ErrorLog: quiet, FlushInterval: -1}
	return &http.Server{Handler: p, ErrorLog: quiet, ReadHeaderTimeout: time.Minute}
}

// dial checks the name, and then the very address that is about to be connected to.
func (p *proxy) dial(ctx context.Context, network, target string) (net.Conn, error) {
	if verdict := p.rules.Network(target); !verdict.Allowed {
		return nil, refusal{verdict}
	}
	host, port, _ := splitHost(target)
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil || !p.rules.mayDial(host, port, resolved.Addr()) {
			return refusal{Verdict{Network, target, false, "it leads to " + resolved.Addr().String() + ", which is not a public address", true}}
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, net.JoinHostPort(host, cmp.Or(port, "443")))
}

func (p *proxy) fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if denied, ok := errors.AsType[refusal](err); ok {
		status, err = http.StatusForbidden, denied
		if p.refused != nil {
			p.refused(denied.Verdict)
		}
	}
	http.Error(w, "skillmoor: "+err.Error(), status)
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		p.plain.ServeHTTP(w, r)
		return
	}
	far, err := p.dial(r.Context(), "tcp", r.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer func() { _ = far.Close() }()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = near.Close() }()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, far)
}
