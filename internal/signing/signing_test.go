package signing

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The bundle in sigstore-go's examples was made by the public instance, for a package of npm.
func TestARealKeylessBundleVerifiesAgainstTheEmbeddedRoot(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/sigstore/sigstore-go").Output()
	check(t, err)
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "examples", "bundle-provenance.json"))
	check(t, err)
	if _, err := Read(data); err == nil || !strings.Contains(err.Error(), "not a model signature") {
		t.Errorf("a statement of provenance was read as a skill's: %v", err)
	}
	s, err := open(data)
	check(t, err)
	const workflow, github = "https://github.com/sigstore/sigstore-js/.github/workflows/release.yml@refs/heads/main", "https://token.actions.githubusercontent.com"
	if s.name(); s.Signer != workflow+" ("+github+")" || !s.Proven() {
		t.Errorf("the signer is %s, and proven: %t", s.Signer, s.Proven())
	}
	for _, c := range []struct {
		identity, issuer string
		theirs           bool
	}{
		{workflow, github, true},
		{"https://github.com/sigstore/*", github, true},
		{"https://github.com/sigstore/sigstore-js", github, false},
		{"https://github.com/sigstore/sigstore.js/*", github, false},
		{workflow, "https://gitlab.com", false},
	} {
		anchor, err := Identity(c.identity, c.issuer, nil)
		if check(t, err); (anchor(s) == nil) != c.theirs {
			t.Errorf("as %s of %s: %v", c.identity, c.issuer, anchor(s))
		}
	}
	s.bundle.GetDsseEnvelope().Payload = append(s.bundle.GetDsseEnvelope().GetPayload(), ' ')
	if s.Proven() {
		t.Error("an altered statement is proven")
	}
}
