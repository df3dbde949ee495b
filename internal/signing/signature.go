package signing

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/skillmoor/skillmoor/internal/quickstart"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Signature is a signature that is sound as far as its own file can show.
type Signature struct {
	// Signer names who signed, by that file alone: a key's fingerprint, with its certificate's
	// name if it has one; a keyless identity, with its issuer; or a bare hint at a key.
	Signer string

	statement *statement
	bundle    *bundle.Bundle
	chain     []*x509.Certificate // the signer's first
	key       crypto.PublicKey    // that made it; nil if it only hints at one
	keyless   bool
}

// Read parses a signature and, if it holds its key, checks that the key made it.
func Read(data []byte) (*Signature, error) {
	s, err := open(data)
	if err != nil {
		return nil, err
	}
	if s.statement, err = parseStatement(s.bundle.GetDsseEnvelope().GetPayload()); err != nil {
		return nil, err
	}
	if carried := s.statement.Subject[0].Annotations.PublicKey; carried != "" && s.key == nil {
		if s.key, err = cryptoutils.UnmarshalPEMToPublicKey([]byte(carried)); err != nil {
			return nil, err
		}
	}
	if s.key != nil && !s.madeBy(s.key) {
		return nil, errors.New("it was altered after it was signed")
	}
	s.name()
	return s, nil
}

func open(data []byte) (s *Signature, err error) {
	quickstart.Resume()
	raw := &protobundle.Bundle{}
	if protojson.Unmarshal([]byte(text.Decode(data)), raw) != nil || raw.GetDsseEnvelope().GetPayloadType() != payloadType {
		return nil, errors.New("it is not a Sigstore bundle with an in-toto statement")
	}
	s = &Signature{}
	material := raw.GetVerificationMaterial()
	certificates := material.GetX509CertificateChain().GetCertificates()
	if own := material.GetCertificate(); own != nil {
		certificates = append(certificates, own)
	}
	for _, c := range certificates {
		parsed, err := x509.ParseCertificate(c.GetRawBytes())
		if err != nil {
			return nil, err
		}
		s.chain = append(s.chain, parsed)
	}
	if len(certificates) > 0 { // real signers put a whole chain where sigstore-go takes only the signer's certificate
		s.key, material.Content = s.chain[0].PublicKey, &protobundle.VerificationMaterial_Certificate{Certificate: certificates[0]}
	}
	s.bundle, err = bundle.NewBundle(raw)
	return s, err
}

func (s *Signature) name() {
	if s.key == nil {
		s.Signer = "hint:" + s.bundle.GetVerificationMaterial().GetPublicKey().GetHint()
		return
	}
	if s.Signer = fingerprint(s.key); s.chain == nil {
		return
	}
	if summary, err := certificate.SummarizeCertificate(s.chain[0]); err == nil && summary.Issuer != "" {
		s.Signer, s.keyless = summary.SubjectAlternativeName+" ("+summary.Issuer+")", true
	} else if name := s.chain[0].Subject.CommonName; name != "" {
		s.Signer += " (" + name + ")"
	}
}

func fingerprint(key crypto.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // it was parsed from that form
	return fmt.Sprintf("sha256:%x", sha256.Sum256(der))
}

// madeBy checks the envelope against one key, whatever the bundle says of its signer.
func (s *Signature) madeBy(key crypto.PublicKey) bool {
	content, err := s.bundle.SignatureContent()
	if err != nil {
		return false
	}
	by := func(verifier signature.Verifier, err error) bool {
		return err == nil && verify.VerifySignature(content, &bundle.PublicKey{}, root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
			return timeless{verifier}, nil
		})) == nil
	}
	return by(signature.LoadDefaultVerifier(key)) || by(signature.LoadVerifier(key, crypto.SHA256)) // older signers use that hash with every curve
}

// Folder returns the name of the folder that was signed.
func (s *Signature) Folder() string { return s.statement.Subject[0].Name }

// Compare returns how a skill's files differ from those that were signed.
func (s *Signature) Compare(files store.Listing) Mismatch { return s.statement.compare(files) }

// Proven reports whether Signer is more than a claim, with no Anchor to go by.
func (s *Signature) Proven() bool {
	if s.keyless {
		public, err := publicRoot()
		return err == nil && s.checkKeyless(public, verify.WithoutIdentitiesUnsafe()) == nil
	}
	return s.key != nil
}

// In reports whether a skill has a signature.
func In(files store.Listing) bool {
	return slices.ContainsFunc(files, func(f store.File) bool { return f.Path == File })
}

func (s *Signature) chainKey() string {
	var raw [][]byte
	for _, c := range s.chain {
		raw = append(raw, c.Raw)
	}
	return string(bytes.Join(raw, nil))
}
