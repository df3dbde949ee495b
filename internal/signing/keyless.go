package signing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore-go/pkg/tuf"

	"github.com/skillmoor/skillmoor/internal/quickstart"
)

// Instance is a Sigstore instance's update service. The zero Instance is the public one's.
type Instance struct {
	Mirror string
	// Root is the root.json that vouches for what the mirror serves.
	Root []byte
}

// The files that an Instance serves.
const (
	TrustedRoot   = "trusted_root.json"
	SigningConfig = "signing_config.v0.2.json"
)

// Fetch returns one of the instance's files, checked against its root.
func (i Instance) Fetch(ctx context.Context, name string) ([]byte, error) {
	quickstart.Resume()
	options := tuf.DefaultOptions().WithDisableLocalCache().WithContext(ctx)
	if options.RepositoryBaseURL = cmp.Or(i.Mirror, options.RepositoryBaseURL); i.Root != nil {
		options.Root = i.Root
	}
	client, err := tuf.New(options)
	if err != nil {
		return nil, err
	}
	return client.GetTarget(name)
}

// Keyless signs as the holder of an OIDC token, with the services that a signing configuration names.
func Keyless(token string, signingConfig []byte) (*Pen, error) {
	quickstart.Resume()
	config, err := root.NewSigningConfigFromJSON(signingConfig)
	if err != nil {
		return nil, err
	}
	var logs, clocks []root.Service
	fulcio, err := root.SelectService(config.FulcioCertificateAuthorityURLs(), sign.FulcioAPIVersions, time.Now())
	if err == nil && len(config.RekorLogURLs()) > 0 {
		logs, err = root.SelectServices(config.RekorLogURLs(), config.RekorLogURLsConfig(), sign.RekorAPIVersions, time.Now())
	}
	if err == nil && len(config.TimestampAuthorityURLs()) > 0 {
		clocks, err = root.SelectServices(config.TimestampAuthorityURLs(), config.TimestampAuthorityURLsConfig(), sign.TimestampAuthorityAPIVersions, time.Now())
	}
	if err != nil || len(logs)+len(clocks) == 0 {
		return nil, cmp.Or(err, errors.New("it names no log and no timestamp authority, so nothing would show when the short-lived certificate was used"))
	}
	p := &Pen{options: sign.BundleOptions{
		CertificateProvider: sign.NewFulcio(&sign.FulcioOptions{BaseURL: fulcio.URL, Retries: 1}), CertificateProviderOptions: &sign.CertificateProviderOptions{IDToken: token},
	}}
	for _, log := range logs {
		p.options.TransparencyLogs = append(p.options.TransparencyLogs, sign.NewRekor(&sign.RekorOptions{BaseURL: log.URL, Version: log.MajorAPIVersion, Timeout: time.Minute, Retries: 1}))
	}
	for _, clock := range clocks {
		p.options.TimestampAuthorities = append(p.options.TimestampAuthorities, sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: clock.URL, Retries: 1}))
	}
	p.keypair, err = sign.NewEphemeralKeypair(nil)
	return p, err
}

// AmbientToken returns the OIDC token of the job that this runs in, or nothing.
func AmbientToken(ctx context.Context) (string, error) {
	token, service := os.Getenv("SIGSTORE_ID_TOKEN"), os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL")
	if token != "" || service == "" {
		return token, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, service+"&audience=sigstore", nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Value string }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) != nil || answer.Value == "" {
		return "", fmt.Errorf("GitHub answered %d, with no token", response.StatusCode)
	}
	return answer.Value, nil
}
