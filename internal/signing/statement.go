// Package signing makes and checks skill.oms.sig, an OpenSSF Model Signing signature.
//
// That is a Sigstore bundle whose DSSE envelope holds an in-toto statement, which lists the
// SHA-256 of each file. Checking is offline, and has two steps: Read proves what the file
// alone can, and an Anchor then says whether the signer is the expected one.
package signing

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
)

// File is the signature's name in a skill's folder.
const File = "skill.oms.sig"

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://model_signing/signature/v1.0"
)

type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     struct {
		Serialization serialization `json:"serialization"`
		Resources     []resource    `json:"resources"`
	} `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest struct {
		SHA256 string `json:"sha256"`
	} `json:"digest"`
	// A bundle only hints at a bare key. With the key itself here, a project that has
	// no rule can still tell that the next version is by the same hand.
	Annotations struct {
		PublicKey string `json:"publicKey"`
	} `json:"annotations,omitzero"`
}

type serialization struct {
	Method        string   `json:"method"`
	HashType      string   `json:"hash_type"`
	AllowSymlinks bool     `json:"allow_symlinks"`
	IgnorePaths   []string `json:"ignore_paths,omitempty"`
}

type resource struct {
	Name      string `json:"name"`
	Digest    string `json:"digest"`
	Algorithm string `json:"algorithm"`
}

func newStatement(folder string, files store.Listing) *statement {
	s := &statement{Type: statementType, PredicateType: predicateType, Subject: []subject{{Name: folder}}}
	s.Predicate.Serialization = serialization{Method: "files", HashType: "sha256"}
	for _, f := range files {
		if f.Path != File {
			s.Predicate.Resources = append(s.Predicate.Resources, resource{f.Path, hex.EncodeToString(f.Sum[:]), "sha256"})
		}
	}
	s.Subject[0].Digest.SHA256 = s.rootDigest()
	return s
}

func (s *statement) rootDigest() string {
	hash := sha256.New()
	for _, r := range s.Predicate.Resources {
		raw, _ := hex.DecodeString(r.Digest) // one that is not hex matches no file
		_, _ = hash.Write(raw)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// parseStatement checks what sigstore-go does not: that this statement is about a folder's files.
func parseStatement(payload []byte) (*statement, error) {
	s := &statement{}
	switch err := json.Unmarshal(payload, s); {
	case err != nil:
		return nil, err
	case s.Type != statementType || s.PredicateType != predicateType:
		return nil, fmt.Errorf("it is a statement of the type %q, not a model signature", s.PredicateType)
	case s.Predicate.Serialization.Method != "files" || slices.ContainsFunc(s.Predicate.Resources, func(r resource) bool { return r.Algorithm != "sha256" }):
		return nil, errors.New("it does not list whole files by their SHA-256")
	case len(s.Subject) != 1 || s.Subject[0].Digest.SHA256 != s.rootDigest():
		return nil, errors.New("its subject is not the digest of the files that it lists")
	}
	return s, nil
}

// Mismatch is how a skill's files differ from those that were signed.
type Mismatch struct{ Changed, Missing, Unsigned []string }

// exemptable are the only files that a signature may leave out. Others, .github among them, could hold anything.
var exemptable = []string{".gitattributes", ".gitignore", ".gitmodules"}

func (s *statement) compare(files store.Listing) (m Mismatch) {
	signed := map[string]string{}
	for _, r := range s.Predicate.Resources {
		if skill.IsMarkdown(r.Name) { // as it is installed
			r.Name = skill.Markdown
		}
		if !store.Litter(path.Base(r.Name)) {
			signed[r.Name] = r.Digest
		}
	}
	for _, f := range files {
		digest, listed := signed[f.Path]
		switch delete(signed, f.Path); {
		case f.Path == File:
		case listed && digest != hex.EncodeToString(f.Sum[:]):
			m.Changed = append(m.Changed, f.Path)
		case !listed && (!slices.Contains(exemptable, f.Path) || !slices.Contains(s.Predicate.Serialization.IgnorePaths, f.Path)):
			m.Unsigned = append(m.Unsigned, f.Path)
		}
	}
	m.Missing = slices.Sorted(maps.Keys(signed))
	return m
}
