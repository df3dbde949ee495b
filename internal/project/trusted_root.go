package project

import (
	"context"
	"os"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/signing"
	"github.com/skillmoor/skillmoor/internal/store"
)

// RootFetched is the outcome of FetchTrustedRoot.
type RootFetched struct {
	File   string       `json:"file"`
	Digest store.Digest `json:"digest"`
}

// FetchTrustedRoot writes a Sigstore instance's current keys to a file, for a signer's trusted_root.
func (p *Project) FetchTrustedRoot(ctx context.Context, file, mirror, rootFile string) (*RootFetched, error) {
	if p.options.Offline {
		return nil, fault.New(fault.Usage, "fetching a trusted root needs the network").WithHint("leave out --offline")
	}
	if old, _ := os.ReadFile(file); len(old) > 0 {
		if _, err := signing.Identity("*", "any", old); err != nil {
			return nil, fault.New(fault.WouldOverwrite, "%s exists, and is not a trusted root", file).WithHint("give another name, or delete it")
		}
	}
	root, err := given(rootFile)
	if err != nil {
		return nil, err
	}
	data, err := signing.Instance{Mirror: mirror, Root: root}.Fetch(ctx, signing.TrustedRoot)
	if err != nil {
		return nil, fault.New(fault.FetchFailed, "cannot fetch the trusted root: %v", err)
	}
	var t transaction
	return &RootFetched{file, store.DigestOf(data)}, t.finish(t.write(file, data, precious))
}
