package signing

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/skillmoor/skillmoor/internal/quickstart"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// Pen is a way to sign.
type Pen struct {
	keypair sign.Keypair
	chain   []*protocommon.X509Certificate
	options sign.BundleOptions
}

// storedKey is a sign.Keypair for a key from a file. sigstore-go has one only for keys that it makes.
type storedKey struct {
	crypto.Signer
	details signature.AlgorithmDetails
}

func (k storedKey) GetHashAlgorithm() protocommon.HashAlgorithm { return k.details.GetProtoHashType() }
func (k storedKey) GetPublicKey() crypto.PublicKey              { return k.Public() }
func (k storedKey) GetKeyAlgorithm() string                     { return "" } // only Fulcio asks

func (k storedKey) GetSigningAlgorithm() protocommon.PublicKeyDetails {
	return k.details.GetSignatureAlgorithm()
}

func (k storedKey) GetPublicKeyPem() (string, error) {
	encoded, err := cryptoutils.MarshalPublicKeyToPEM(k.Public())
	return string(encoded), err
}

// GetHint is what the format's reference implementation expects.
func (k storedKey) GetHint() []byte {
	encoded, _ := k.GetPublicKeyPem() // signing fails of the same
	return fmt.Appendf(nil, "%x", sha256.Sum256([]byte(encoded)))
}

func (k storedKey) SignData(_ context.Context, data []byte) (signed, digest []byte, err error) {
	if digest = data; k.details.GetHashType() != 0 {
		hash := k.details.GetHashType().New()
		_, _ = hash.Write(data)
		digest = hash.Sum(nil)
	}
	signed, err = k.Sign(rand.Reader, digest, k.details.GetHashType())
	return signed, digest, err
}

// WithKey signs with a private key in PEM. One that cosign encrypted takes its password from COSIGN_PASSWORD.
func WithKey(file []byte) (*Pen, error) {
	quickstart.Resume()
	block, rest := pem.Decode([]byte(text.Decode(file)))
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") { // openssl ecparam puts the curve first
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return nil, errors.New("it holds no private key in PEM")
	}
	private, err := cryptoutils.UnmarshalPEMToPrivateKey(pem.EncodeToMemory(block), cryptoutils.StaticPasswordFunc([]byte(os.Getenv("COSIGN_PASSWORD"))))
	signer, signs := private.(crypto.Signer)
	if err != nil || !signs {
		return nil, fmt.Errorf("its %s cannot be read: %w", strings.ToLower(block.Type), errors.Join(err))
	}
	details, err := signature.GetDefaultAlgorithmDetails(signer.Public())
	return &Pen{keypair: storedKey{signer, details}}, err
}

// Certify has the pen attach its key's certificate, and any that follow it in a PEM file.
func (p *Pen) Certify(file []byte) error {
	chain, err := cryptoutils.UnmarshalCertificatesFromPEM([]byte(text.Decode(file)))
	if err != nil || len(chain) == 0 || cryptoutils.EqualKeys(chain[0].PublicKey, p.keypair.GetPublicKey()) != nil {
		return errors.New("it does not start with the key's own certificate, in PEM")
	}
	for _, c := range chain {
		p.chain = append(p.chain, &protocommon.X509Certificate{RawBytes: c.Raw})
	}
	return nil
}

// Sign returns the signature of the files in a folder of the given name.
func (p *Pen) Sign(ctx context.Context, folder string, files store.Listing) (_ []byte, err error) {
	s := newStatement(folder, files)
	if p.chain == nil && p.options.CertificateProvider == nil {
		if s.Subject[0].Annotations.PublicKey, err = p.keypair.GetPublicKeyPem(); err != nil {
			return nil, err
		}
	}
	payload, _ := json.Marshal(s) // plain data always encodes
	p.options.Context = ctx
	signed, err := sign.Bundle(&sign.DSSEData{Data: payload, PayloadType: payloadType}, p.keypair, p.options)
	if err != nil {
		return nil, err
	}
	if p.chain != nil {
		signed.VerificationMaterial.Content = &protobundle.VerificationMaterial_X509CertificateChain{X509CertificateChain: &protocommon.X509CertificateChain{Certificates: p.chain}}
	}
	encoded, err := protojson.Marshal(signed)
	var steady bytes.Buffer // protojson varies its spacing on purpose
	err = errors.Join(err, json.Compact(&steady, encoded))
	return append(steady.Bytes(), '\n'), err
}
