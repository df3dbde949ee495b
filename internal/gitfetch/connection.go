package gitfetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitconfig"
)

// This file is how an HTTP connection is made: through the proxy, and with the certificates, that git would use.

// route is the settings that a connection depends on.
type route struct {
	proxy                     string
	direct                    bool // git's settings turn the environment's proxy off
	caFile, caPath, cert, key string
	unverified                bool
}

// router sends each request by its own route, since a redirect or an LFS file may lead to another host.
type router struct{ config gitconfig.Config }

var transports sync.Map // route to func() (*http.Transport, error)

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	last := func(variable, name string) string {
		values := append([]string{""}, r.config.HTTP(request.URL, name)...)
		return cmp.Or(os.Getenv(variable), values[len(values)-1])
	}
	to := route{
		proxy: last("", "proxy"), caFile: last("GIT_SSL_CAINFO", "sslcainfo"), caPath: last("GIT_SSL_CAPATH", "sslcapath"),
		cert: last("GIT_SSL_CERT", "sslcert"), key: last("GIT_SSL_KEY", "sslkey"),
		unverified: os.Getenv("GIT_SSL_NO_VERIFY") != "" || slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(last("", "sslverify"))),
	}
	to.direct = to.proxy == "" && r.config.HTTP(request.URL, "proxy") != nil
	slot, _ := transports.LoadOrStore(to, sync.OnceValues(to.transport))
	transport, err := slot.(func() (*http.Transport, error))()
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func (r route) transport() (*http.Transport, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.ReadBufferSize = 16, 64<<10
	transport.Proxy, transport.TLSClientConfig = r.proxyFunc(), &tls.Config{InsecureSkipVerify: r.unverified}
	authorities, _ := filepath.Glob(filepath.Join(cmp.Or(expand(r.caPath), os.DevNull), "*"))
	if r.caFile != "" {
		authorities = append(authorities, expand(r.caFile))
	}
	if len(authorities) > 0 {
		pool, found := x509.NewCertPool(), false
		for _, file := range authorities {
			data, _ := os.ReadFile(file)
			found = pool.AppendCertsFromPEM(data) || found
		}
		if transport.TLSClientConfig.RootCAs = pool; !found {
			return nil, fault.New(fault.FetchFailed, "there is no certificate in %s", cmp.Or(r.caFile, r.caPath)).WithHint("correct git's http.sslCAInfo, or GIT_SSL_CAINFO")
		}
	}
	if r.cert != "" {
		own, err := tls.LoadX509KeyPair(expand(r.cert), expand(cmp.Or(r.key, r.cert)))
		if err != nil {
			return nil, fault.New(fault.FetchFailed, "cannot use the client certificate %s: %v", r.cert, err).WithHint("git's http.sslCert and http.sslKey must be PEM files with no passphrase")
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{own}
	}
	return transport, nil
}

func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

func (r route) proxyFunc() func(*http.Request) (*url.URL, error) {
	if r.direct {
		return nil
	}
	config, all := httpproxy.FromEnvironment(), cmp.Or(os.Getenv("all_proxy"), os.Getenv("ALL_PROXY"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(r.proxy, config.HTTPProxy, all), cmp.Or(r.proxy, config.HTTPSProxy, all)
	choose := config.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) {
		proxy := map[string]string{"http": config.HTTPProxy, "https": config.HTTPSProxy}[request.URL.Scheme]
		if !strings.Contains(proxy, "://") {
			proxy = "http://" + proxy
		}
		if _, err := url.Parse(proxy); err != nil { // the library would go on without it
			return nil, fault.New(fault.FetchFailed, "the proxy's address is not a URL").WithHint("%s", "in its login, write % as %25, @ as %40 and / as %2F")
		}
		if r.proxy != "" && config.NoProxy == "" { // the library never sends loopback through a proxy, but this one was asked for
			return choose(&url.URL{Scheme: request.URL.Scheme, Host: "any.invalid"})
		}
		return choose(request.URL)
	}
}
