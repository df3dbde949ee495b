package gitfetch

import (
	"crypto/tls"
	"errors"
	"io"
	"net/url"
	"os"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitconfig"
	"github.com/skillmoor/skillmoor/internal/source"
)

// address is where a repository is really fetched from, and how.
type address struct {
	source.Source
	name     string // what messages call it: with its mirror, if it has one
	config   gitconfig.Config
	timeout  time.Duration
	advance  func(Advance)
	terminal Terminal
}

func locate(src source.Source, options Options, pushing bool) (_ *address, err error) {
	a := &address{Source: src, name: src.URL, timeout: 30 * time.Second, advance: options.Advance, terminal: options.Terminal}
	if src.IsLocal() {
		return a, nil
	}
	if setting := os.Getenv("SKILLMOOR_TIMEOUT"); setting != "" {
		if a.timeout, err = time.ParseDuration(setting); err != nil || a.timeout <= 0 {
			return nil, fault.New(fault.Usage, "SKILLMOOR_TIMEOUT is %q, which is not a duration", setting).
				WithHint("give a number and a unit, such as 90s")
		}
	}
	if a.config, err = gitconfig.Load(); err != nil {
		return nil, err
	}
	mirror := a.config.Rewrite(src.URL, pushing)
	if mirror == src.URL {
		return a, nil
	}
	here, _ := os.Getwd()
	if a.Source, err = source.Parse(mirror, here); err != nil {
		return nil, fault.New(fault.FetchFailed, "git's insteadOf sends %s where skillmoor cannot go: %v", src.URL, err).WithHint("a mirror must be reached by HTTP(S), SSH or a path")
	}
	if a.URL != src.URL {
		a.name += " (at " + a.URL + ")"
	}
	return a, nil
}

func (a *address) notFound(said string) *fault.Error {
	failure := fault.New(fault.ProviderNotFound, "there is no repository at %s", a.name).Because(fault.NoSuchRepository)
	if said != "" {
		failure.Message += ": " + said
	}
	return failure.WithHint("check the URL: it should be one that git clone accepts")
}

func (a *address) stalled() error {
	return fault.New(fault.FetchFailed, "%s sent nothing for %v", a.name, a.timeout).
		WithHint("try again, or allow more time with SKILLMOOR_TIMEOUT=2m").Because(fault.Unreachable)
}

func (a *address) unreachable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text repeats the URL, and a redirect may have put a secret there
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.FetchFailed, "the certificate of %s is not trusted: %v", a.name, untrusted.Err).
			WithHint("for a private CA, set git's http.sslCAInfo, or GIT_SSL_CAINFO, to its PEM file").Because(fault.UnknownCertificate)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the answer broke off")
	}
	return fault.New(fault.FetchFailed, "cannot fetch from %s, which is unreachable: %v", a.name, err).
		WithHint("check the URL and the network; --offline uses only what is cached").Because(fault.Unreachable)
}
