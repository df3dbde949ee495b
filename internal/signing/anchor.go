package signing

import (
	"crypto"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/skillmoor/skillmoor/internal/quickstart"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Anchor is whom a policy expects. It returns why a signature is not theirs, and is safe for concurrent use.
type Anchor func(*Signature) error

type timeless struct{ signature.Verifier }

func (timeless) ValidAtTime(time.Time) bool { return true }

// Keys expects any of the public keys in a PEM file.
func Keys(file []byte) (Anchor, error) {
	quickstart.Resume()
	var keys []crypto.PublicKey
	var names []string
	for block, rest := pem.Decode([]byte(text.Decode(file))); block != nil; block, rest = pem.Decode(rest) {
		key, err := cryptoutils.UnmarshalPEMToPublicKey(pem.EncodeToMemory(block))
		if err != nil {
			return nil, fmt.Errorf("it holds a %s, where a public key should be", strings.ToLower(block.Type))
		}
		keys, names = append(keys, key), append(names, fingerprint(key))
	}
	if keys == nil {
		return nil, errors.New("it holds no public key in PEM")
	}
	return func(s *Signature) error {
		if s.key != nil && slices.Contains(names, fingerprint(s.key)) || s.key == nil && slices.ContainsFunc(keys, s.madeBy) {
			return nil
		}
		return errors.New("the expected key is " + strings.Join(names, " or "))
	}, nil
}

// Roots expects a certificate that leads to any of those in a PEM file. With no timestamp to go by, it must be valid now.
func Roots(file []byte) (Anchor, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(text.Decode(file))) {
		return nil, errors.New("it holds no certificate in PEM")
	}
	var verdicts sync.Map // a publisher signs hundreds of skills with one chain
	return func(s *Signature) error {
		if s.chain == nil {
			return errors.New("it has no certificate")
		}
		verdict, _ := verdicts.LoadOrStore(s.chainKey(), sync.OnceValue(func() error { return checkChain(s.chain, roots) }))
		return verdict.(func() error)()
	}, nil
}

func checkChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning}}
	for _, c := range chain[1:] {
		options.Intermediates.AddCert(c)
	}
	if usage := chain[0].KeyUsage; usage != 0 && usage&x509.KeyUsageDigitalSignature == 0 {
		return errors.New("its certificate is not for signing")
	}
	_, err := chain[0].Verify(options)
	if _, foreign := errors.AsType[x509.UnknownAuthorityError](err); foreign {
		return fmt.Errorf("its certificate leads to another root, %s", chain[len(chain)-1].Issuer.CommonName)
	}
	return err
}

// The keys of Sigstore's public instance, as sigstore-go 1.3.0 has them.
//
//go:embed trusted_root.json
var publicRootJSON []byte

var publicRoot = sync.OnceValues(func() (*root.TrustedRoot, error) { return root.NewTrustedRootFromJSON(publicRootJSON) })

// Identity expects a keyless signature. A * in the identity stands for any text. trustedRoot
// is that of a Sigstore instance, or nil for the public one's.
func Identity(identity, issuer string, trustedRoot []byte) (Anchor, error) {
	quickstart.Resume()
	trusted, err := publicRoot()
	if trustedRoot != nil {
		trusted, err = root.NewTrustedRootFromJSON([]byte(text.Decode(trustedRoot)))
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a Sigstore trusted root: %w", err)
	}
	expected, err := verify.NewShortCertificateIdentity(issuer, "", "", text.Wildcard(identity))
	return func(s *Signature) error {
		err := s.checkKeyless(trusted, verify.WithCertificateIdentity(expected))
		if _, other := errors.AsType[*verify.ErrNoMatchingCertificateIdentity](err); other || !s.keyless {
			return fmt.Errorf("the expected identity is %s (%s)", identity, issuer)
		} else if err != nil {
			return fmt.Errorf("the trusted root does not vouch for it: %w", err)
		}
		return nil
	}, err
}

// checkKeyless asks for each kind of log that the instance has.
func (s *Signature) checkKeyless(trusted root.TrustedMaterial, identity verify.PolicyOption) error {
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1), verify.WithoutStatementPredicate()}
	if len(trusted.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(trusted, options...)
	if err == nil { // the statement's list of files stands for the artifact
		_, err = verifier.Verify(s.bundle, verify.NewPolicy(verify.WithoutArtifactUnsafe(), identity))
	}
	return err
}
