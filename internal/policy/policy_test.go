package policy

import (
	"testing"

	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/lock"
)

func TestRulesAllowWhatTheySayAndNoMore(t *testing.T) {
	from := func(url string) Pin {
		src, _ := source.Parse(url, "/")
		return Pin{Source: src}
	}
	licensed := func(license string) Pin { return Pin{Source: from("a/b").Source, License: license} }
	with := func(item string) Pin { return Pin{Permissions: []string{item}} }
	for _, c := range []struct {
		rule             string
		allowed, refused []Pin
	}{
		{`allow_sources = ["https://github.com/acme/*"]`,
			[]Pin{from("acme/a"), from("git@github.com:Acme/a.git"), {}},
			[]Pin{from("acme-evil/a"), from("http://github.com/acme/a"), from("https://github.com.evil.example/acme/a"), from("https://evil.example/github.com/acme/a"), from("ssh://github.com/acme/../evil/a")}},
		{`allow_sources = ["git@*.corp.example:ai/**"]`,
			[]Pin{from("https://git.corp.example/ai/group/a")}, []Pin{from("https://evil.example/x.corp.example/ai/a"), from("https://git.corp.example/ai/../b/a")}},
		{`allow_sources = []`, nil, []Pin{from("a/b")}},
		{`allow_licenses = ["MIT", "Apache-2.0"]`,
			[]Pin{licensed("mit"), licensed("MIT OR GPL-3.0-only"), licensed("MIT AND Apache-2.0")},
			[]Pin{licensed(""), licensed("MIT AND GPL-3.0-only"), licensed("See LICENSE.txt")}},
		{`allow_licenses = ["NOASSERTION"]`, []Pin{licensed(""), licensed("See LICENSE.txt")}, []Pin{licensed("MIT")}},
		{`deny_licenses = ["GPL-3.0-only"]`,
			[]Pin{licensed(""), licensed("MIT OR GPL-3.0-only"), licensed("LGPL-3.0-only"), licensed("Apache-2.0 WITH LLVM-exception")},
			[]Pin{licensed("GPL-3.0"), licensed("GPL-3.0-or-later"), licensed("MIT AND GPL-3.0+"), licensed("GPL-3.0 (see LICENSE)"), licensed("GPLv3")}},
		{"allow_licenses = ['GPL-3.0-only']\ndeny_licenses = ['GPL-3.0-only']", nil, []Pin{licensed("MIT OR GPL-3.0-only")}},
		{`deny_permissions = ["network", "autorun:hooks"]`, []Pin{with("autorun:plugin")}, []Pin{with("network:a.example"), with("autorun:hooks")}},
		{`deny_permissions = ["network:*.evil.example"]`, []Pin{with("network:evil.example.org")}, []Pin{with("network:*"), with("network:A.Evil.example:443"), with("network:*.example"), with("network:https://a.evil.example./x"), with("tool:WebFetch")}},
		{`deny_permissions = ["read:secrets/**"]`,
			[]Pin{with("read:src/**"), with("read:*.md"), with("write:secrets/a")},
			[]Pin{with("read:**"), with("read:**/*.md"), with("read:./src/../secrets/a"), with("read:{src,secrets}/*"), with("read:secrets"), with("read:.")}},
		{`deny_permissions = ["shell:curl *"]`, []Pin{with("tool:Bash(git:*)")}, []Pin{with("tool:Bash"), with("tool:Bash(curl:*)")}},
		{`allow_sources = ["github.com/acme"]`, []Pin{from("acme/a")}, []Pin{from("acme2/a")}},
		{`deny_permissions = ["tool:Bash(rm *)"]`, []Pin{with("tool:Bash(git:*)"), with("tool:BashOutput")}, []Pin{with("tool:Bash"), with("tool:Bash(rm:*)"), with("tool:*")}},
	} {
		table, err := lock.ParsePolicy("test", []byte("[policy]\n"+c.rule))
		var p Policy
		if err != nil || p.Add("test", "", table, nil, nil) != nil {
			t.Fatalf("%s is refused: %v", c.rule, err)
		}
		for i, pin := range append(c.allowed, c.refused...) {
			if violations := p.Judge(pin); (violations == nil) != (i < len(c.allowed)) {
				t.Errorf("%s, of %s %q %v: %v", c.rule, pin.Source.URL, pin.License, pin.Permissions, violations)
			}
		}
	}
}
