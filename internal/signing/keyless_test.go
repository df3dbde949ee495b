package signing

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-openapi/runtime"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/skillmoor/skillmoor/fixtures"
)

const issuer = "https://login.example.com"

// instance stands in for Sigstore on loopback: Fulcio, Rekor and a TUF mirror, with GitHub's token service.
type instance struct {
	*testing.T
	*http.ServeMux
	url     string
	tufRoot []byte
}

func newInstance(t *testing.T) *instance {
	i := &instance{T: t, ServeMux: http.NewServeMux()}
	server := httptest.NewServer(i)
	t.Cleanup(server.Close)
	i.url = server.URL
	i.HandleFunc("GET /token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("audience") == "sigstore" && r.Header.Get("Authorization") == "Bearer job" {
			_, _ = fmt.Fprintf(w, `{"value": %q}`, tokenOf("ci@example.com"))
		}
	})
	trusted, err := root.NewTrustedRoot(root.TrustedRootMediaType01, i.serveFulcio(), nil, nil, i.serveRekor())
	check(t, err)
	encoded, err := trusted.MarshalJSON()
	check(t, err)
	i.serveTUF(encoded)
	return i
}

func tokenOf(email string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"sub": "1", "email": %q, "email_verified": true}`, email)) + ".x"
}

func (i *instance) serveFulcio() []root.CertificateAuthority {
	authority, key, err := ca.GenerateRootCa()
	check(i.T, err)
	i.HandleFunc("POST /api/v2/signingCert", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			PublicKeyRequest struct{ PublicKey struct{ Content string } }
		}
		var claims struct{ Email string }
		token, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization"), ".")[1])
		_, _ = json.Unmarshal(token, &claims), json.NewDecoder(r.Body).Decode(&request)
		public, _ := cryptoutils.UnmarshalPEMToPublicKey([]byte(request.PublicKeyRequest.PublicKey.Content))
		der, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{
			EmailAddresses: []string{claims.Email}, NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(10 * time.Minute),
			KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
			ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 1}, Value: []byte(issuer)}},
		}, authority, public, key)
		_, _ = fmt.Fprintf(w, `{"signedCertificateEmbeddedSct": {"chain": {"certificates": [%q]}}}`, cryptoutils.PEMEncode(cryptoutils.CertificatePEMType, der))
	})
	return []root.CertificateAuthority{&root.FulcioCertificateAuthority{Root: authority, ValidityPeriodStart: time.Now().Add(-time.Hour)}}
}

func (i *instance) serveRekor() map[string]*root.TransparencyLog {
	virtual, err := ca.NewVirtualSigstore()
	check(i.T, err)
	id, err := virtual.RekorLogID()
	check(i.T, err)
	i.HandleFunc("POST /api/v1/log/entries", func(w http.ResponseWriter, r *http.Request) {
		proposed, _ := models.UnmarshalProposedEntry(r.Body, runtime.JSONConsumer())
		versioned, _ := types.CreateVersionedEntry(proposed)
		body, _ := types.CanonicalizeEntry(r.Context(), versioned)
		payload := tlog.RekorPayload{Body: base64.StdEncoding.EncodeToString(body), IntegratedTime: time.Now().Unix(), LogID: id}
		promise, _ := virtual.RekorSignPayload(payload)
		proof, _ := virtual.GetInclusionProof(body)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("ETag", "entry")
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(models.LogEntry{"entry": {
			Body: payload.Body, IntegratedTime: &payload.IntegratedTime, LogID: &id, LogIndex: &payload.LogIndex,
			Verification: &models.LogEntryAnonVerification{SignedEntryTimestamp: promise, InclusionProof: proof},
		}})
	})
	logs := virtual.RekorLogs()
	logs[id].ID, _ = hex.DecodeString(id)
	logs[id].BaseURL = i.url
	return logs
}

func (i *instance) serveTUF(trustedRoot []byte) {
	public, private, _ := ed25519.GenerateKey(nil)
	key, _ := metadata.KeyFromPublicKey(public)
	signer, _ := signature.LoadSigner(private, crypto.Hash(0))
	expiry := time.Now().Add(time.Hour)
	top, targets := metadata.Root(expiry), metadata.Targets(expiry)
	for _, role := range []string{"root", "timestamp", "snapshot", "targets"} {
		check(i.T, top.Signed.AddKey(key, role))
	}
	target, _ := metadata.TargetFile().FromBytes(TrustedRoot, trustedRoot)
	targets.Signed.Targets[TrustedRoot], i.tufRoot = target, signed(top, signer)
	for name, content := range map[string][]byte{
		"timestamp.json": signed(metadata.Timestamp(expiry), signer), "1.snapshot.json": signed(metadata.Snapshot(expiry), signer),
		"1.targets.json": signed(targets, signer), fmt.Sprintf("targets/%s.%s", target.Hashes["sha256"], TrustedRoot): trustedRoot,
	} {
		i.HandleFunc("GET /"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	}
}

func signed[T metadata.Roles](role *metadata.Metadata[T], signer signature.Signer) []byte {
	_, _ = role.Sign(signer) // the client finds any fault
	data, _ := role.ToBytes(false)
	return data
}

// The program's own tests cannot link these services' libraries, whose start it puts off. So this one builds it.
func TestKeylessSigningAndVerifyingThroughTheBinary(t *testing.T) {
	sigstore, dir := newInstance(t), t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir+"/", "../../cmd/skillmoor").CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	write := func(name, content string) {
		check(t, fixtures.WriteFile(filepath.Join(dir, name), []byte(content), false))
	}
	run := func(status int, says, args string) {
		t.Helper()
		cmd := exec.Command(filepath.Join(dir, "skillmoor"), strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, append(fixtures.GitEnv(), "HOME="+dir, "PATH="+os.Getenv("PATH"), "ACTIONS_ID_TOKEN_REQUEST_URL="+sigstore.url+"/token?v=2", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job")
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), says) {
			t.Fatalf("skillmoor %s: %v, want %d and %q\n%s", args, cmd.ProcessState, status, says, out)
		}
	}
	release := func(text, signer, flags string) {
		t.Helper()
		write("up/soup/SKILL.md", text)
		run(0, signer+" ("+issuer+")", "sign up/soup --signing-config config.json "+flags)
		_, err := fixtures.Commit(filepath.Join(dir, "up"))
		check(t, err)
	}
	service := fmt.Sprintf(`[{"url": %q, "majorApiVersion": 1, "validFor": {"start": "2020-01-01T00:00:00Z"}, "operator": "test"}]`, sigstore.url)
	write("config.json", fmt.Sprintf(`{"mediaType": %q, "caUrls": %s, "rekorTlogUrls": %[2]s, "rekorTlogConfig": {"selector": "ANY"}}`, root.SigningConfigMediaType02, service))
	write("tuf.json", string(sigstore.tufRoot))
	write("other.jwt", tokenOf("other@example.com")+"\n")
	rule := "[providers]\nup = './up'\n[policy.signers.up]\nidentity = 'ci@*'\nissuer = '" + issuer + "'\n"

	release("First.", "ci@example.com", "--keyless")
	write("skills.toml", rule)
	run(4, "the trusted root does not vouch for it", "add up:soup")
	run(3, "cannot fetch the trusted root", "trusted-root sigstore.json --mirror "+sigstore.url)
	run(0, "Wrote", "trusted-root sigstore.json --tuf-root tuf.json --mirror "+sigstore.url)
	write("skills.toml", rule+"trusted_root = 'sigstore.json'\n")
	run(0, "Added", "add up:soup")
	run(0, "soup is verified", "audit --offline")

	release("Second.", "other@example.com", "--identity-token other.jwt")
	run(4, "wrong signer, other@example.com", "update")

	// With no rule, anyone could have made a certificate with that name in it.
	release("Third.", "ci@example.com", "--keyless")
	write("skills.toml", "[providers]\nup = './up'\n[skills]\nsoup = 'up:soup'\n")
	run(5, "claims to be signed by ci@example.com", "update")
}
