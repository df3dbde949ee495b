package sandbox

import (
	"net/netip"
	"testing"
)

// Nothing is dialled: this is the answer that the proxy would get.
func TestANameLeadsInwardOnlyIfTheProjectSaysSo(t *testing.T) {
	rules, err := New(Setting{Project: "/", Grants: []Grant{
		{Declared: true, Permissions: Permissions{Network: []string{"*", "api.example.com", "10.0.0.2", "localhost:80"}}},
		{Permissions: Permissions{Network: []string{"wiki.corp.example"}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for dial, want := range map[[2]string]bool{
		{"api.example.com", "192.0.2.1"}: true, {"wiki.corp.example", "10.0.0.1"}: true, {"localhost", "::1"}: true,
		{"api.example.com", "10.0.0.1"}: false, {"api.example.com", "127.0.0.1"}: false, {"api.example.com", "::ffff:127.0.0.1"}: false,
		{"api.example.com", "0.0.0.0"}: false, {"api.example.com", "100.64.0.1"}: false, {"api.example.com", "fd00::1"}: false, {"10.0.0.2", "10.0.0.2"}: false,
		{"wiki.corp.example", "169.254.0.1"}: false, {"wiki.corp.example", "127.0.0.1"}: false,
	} {
		if rules.mayDial(dial[0], "80", netip.MustParseAddr(dial[1])) != want {
			t.Errorf("%s at %s should be %t", dial[0], dial[1], want)
		}
	}
}
