package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/signing"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// SignOptions are the arguments of Sign. All but Dir are files, or empty.
type SignOptions struct {
	Dir, Key, Certificate string
	Keyless               bool
	// Token holds an OIDC token, and Config names a Sigstore instance's services.
	Token, Config string
	DryRun        bool
}

// Signed is the outcome of Sign.
type Signed struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Files  int    `json:"files"`
	Signer string `json:"signer"` // empty in a dry run
	DryRun bool   `json:"dry_run"`
}

// Sign signs every file of the skill in a folder, as it would be installed.
func (p *Project) Sign(ctx context.Context, options SignOptions) (*Signed, error) {
	keyless := options.Keyless || options.Token+options.Config != ""
	if keyless == (options.Key != "") || keyless && options.Certificate != "" {
		return nil, fault.New(fault.Usage, "signing takes either a key or an identity").WithHint("give --key FILE, or --keyless in a CI job")
	}
	folder, err := p.openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	snapshot, within, err := registry.Folder(p.repo, folder)
	if err != nil {
		return nil, err
	}
	offer, err := snapshot.Find(lock.PathRef("", within), within)
	if err != nil {
		return nil, err
	}
	files, err := offer.Listing()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(f store.File) bool { return f.Path == signing.File })
	if key, _ := os.ReadFile(options.Key); len(key) > 0 && slices.ContainsFunc(files, func(f store.File) bool { return f.Is(key) }) {
		return nil, fault.New(fault.Usage, "the private key is among the skill's files, and would be published with them").WithHint("move it out of %s", p.typed(folder))
	}
	if name := convertedByGit(ctx, folder, files); name != "" {
		return nil, fault.New(fault.Usage, "git would store %s with other line ends than it has here, so the signature would not match", name).
			WithHint("save it with LF line ends, or mark the skill's files -text in .gitattributes")
	}
	file := filepath.Join(folder, signing.File)
	signed := &Signed{Name: offer.Name, File: p.typed(file), Files: len(files), DryRun: options.DryRun}
	if options.DryRun && keyless { // asking for a certificate is already public
		return signed, nil
	}
	pen, err := p.pen(ctx, options)
	if err != nil || options.DryRun {
		return signed, err
	}
	data, err := pen.Sign(ctx, filepath.Base(folder), files)
	if err != nil {
		return nil, fault.New(fault.FetchFailed, "signing failed: %v", err)
	}
	signature, err := signing.Read(data)
	if err != nil {
		return nil, fault.New(fault.SignatureInvalid, "the new signature cannot be used: %v", err)
	}
	signed.Signer = signature.Signer
	return signed, replace(file, data, precious)
}

// convertedByGit returns the first text file whose CRLF git would turn into LF, or nothing.
func convertedByGit(ctx context.Context, folder string, files store.Listing) string {
	for _, f := range files {
		if data, _ := os.ReadFile(filepath.Join(folder, f.Path)); f.Marks&store.Binary == 0 && bytes.Contains(data, []byte("\r\n")) {
			stored, _ := gitcmd.In(folder).Line(ctx, "hash-object", "--", f.Path) // without git, nothing converts
			if stored == plumbing.ComputeHash(plumbing.BlobObject, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))).String() {
				return f.Path
			}
		}
	}
	return ""
}

// given reads a file that a flag names. It is nil if the flag is absent.
func given(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if file == "" {
		return nil, nil
	} else if err != nil { // what was given may be the secret itself, so it is not repeated
		return nil, fault.New(fault.Usage, "a file that was named cannot be read: %v", errors.Unwrap(err)).WithHint("keys and tokens are given by their files")
	}
	return data, nil
}

func (p *Project) pen(ctx context.Context, options SignOptions) (*signing.Pen, error) {
	if options.Key == "" {
		return p.keylessPen(ctx, options)
	}
	key, keyErr := given(options.Key)
	chain, chainErr := given(options.Certificate)
	if err := cmp.Or(keyErr, chainErr); err != nil {
		return nil, err
	}
	pen, err := signing.WithKey(key)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err).At(options.Key, 0).WithHint("openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 makes one")
	}
	if chain != nil {
		if err := pen.Certify(chain); err != nil {
			return nil, fault.New(fault.Usage, "%v", err).At(options.Certificate, 0)
		}
	}
	return pen, nil
}

func (p *Project) keylessPen(ctx context.Context, options SignOptions) (*signing.Pen, error) {
	if p.options.Offline {
		return nil, fault.New(fault.Usage, "keyless signing needs the network").WithHint("leave out --offline, or give --key FILE")
	}
	data, tokenErr := given(options.Token)
	config, err := given(options.Config)
	if err = cmp.Or(tokenErr, err); err != nil {
		return nil, err
	}
	token := strings.TrimSpace(text.Decode(data))
	if token == "" {
		if token, err = signing.AmbientToken(ctx); err != nil {
			return nil, fault.New(fault.FetchFailed, "cannot get the job's OIDC token: %v", err)
		} else if token == "" {
			return nil, fault.New(fault.Usage, "keyless signing needs an OIDC token").WithHint("set SIGSTORE_ID_TOKEN or --identity-token FILE; on GitHub, give the job id-token: write")
		}
	}
	if config == nil {
		if config, err = (signing.Instance{}).Fetch(ctx, signing.SigningConfig); err != nil {
			return nil, fault.New(fault.FetchFailed, "cannot learn the services of the public Sigstore: %v", err).WithHint("--signing-config FILE names them")
		}
	}
	pen, err := signing.Keyless(token, config)
	if err != nil {
		return nil, fault.New(fault.Usage, "the signing configuration is of no use: %v", err)
	}
	return pen, nil
}
