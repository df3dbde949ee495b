package project

import (
	"context"

	"github.com/skillmoor/skillmoor/internal/sbom"
)

// SBOM describes the lock in CycloneDX.
func (p *Project) SBOM(ctx context.Context) (*sbom.BOM, error) {
	if _, err := p.openLocked(ctx, nil); err != nil {
		return nil, err
	}
	return sbom.Of(p.lock), nil
}
