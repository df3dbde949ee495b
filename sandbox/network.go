package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/skillmoor/skillmoor/internal/text"
)

// hostRule allows a name, *.domain, an address or *, on one port or any.
type hostRule struct {
	Rule
	host, port string
	declared   bool
}

var hostName = text.Pattern(`^(?:\*|(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*)$`)

// splitHost reads host, host:port, or a URL.
func splitHost(target string) (host, port string, ok bool) {
	target = strings.ToLower(strings.TrimSpace(target))
	scheme, rest, isURL := strings.Cut(target, "://")
	if isURL {
		target, _, _ = strings.Cut(rest, "/")
	}
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		if host = strings.Trim(target, "[]"); isURL {
			port = map[string]string{"http": "80", "https": "443"}[scheme]
		}
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String(), port, true
	}
	host = strings.TrimSuffix(host, ".")
	return host, port, hostName().MatchString(host) && strings.Trim(port, "0123456789") == ""
}

func (r *Rules) addHost(rule Rule, declared bool) error {
	host, port, ok := splitHost(rule.Pattern)
	if !ok {
		return errors.New("is not a host, host:port or *.domain")
	}
	r.hosts = append(r.hosts, hostRule{rule, host, port, declared})
	return nil
}

func (h hostRule) matches(host, port string) bool {
	domain, wild := strings.CutPrefix(h.host, "*")
	return (h.port == "" || h.port == port) && (h.host == host || wild && strings.HasSuffix(host, domain))
}

// Network says whether a host may be reached, on a port if it is given. It looks no name up.
func (r *Rules) Network(target string) Verdict {
	host, port, ok := splitHost(target)
	if !ok || strings.Contains(host, "*") {
		return Verdict{Network, target, false, "that is not a host", false}
	}
	if port == "" { // as most requests are
		port = "443"
	}
	i := slices.IndexFunc(r.hosts, func(h hostRule) bool { return h.matches(host, port) })
	if i < 0 {
		return unlisted(Network, target)
	}
	address, err := netip.ParseAddr(strings.Replace(host, "localhost", "127.0.0.1", 1))
	if err == nil && !r.mayDial(host, port, address) {
		return Verdict{Network, target, false, "it is not a public address, and no permission names it itself", true}
	}
	return Verdict{Network, target, true, r.hosts[i].String(), false}
}

// inner are the ranges that are no part of the Internet, beside those that netip knows.
var inner = strings.Fields("0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 ::/96 64:ff9b::/32 2002::/16 fec0::/10")

// mayDial judges an address that an allowed host turned out to have. Whoever owns a name
// can point it anywhere, so only a public address goes without saying.
func (r *Rules) mayDial(host, port string, address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	private := address.IsPrivate() || slices.ContainsFunc(inner, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
	if address.IsGlobalUnicast() && !private {
		return true
	}
	return slices.ContainsFunc(r.hosts, func(h hostRule) bool {
		switch {
		case h.port != "" && h.port != port:
			return false
		case address.IsLoopback():
			return h.host == address.String() || h.host == "localhost" && host == h.host
		case h.declared: // a cloud's metadata service is among these
			return false
		}
		return h.host == address.String() || private && address.IsGlobalUnicast() && h.host != "*" && h.matches(host, port)
	})
}
