package project

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillmoor/skillmoor/internal/store"
)

// exclude waits until no other skillmoor is changing the project in dir, and keeps them
// out until release is called or the process ends.
//
// The lock is on the folder itself, so that a command which fails leaves no file behind.
// Where a folder cannot be locked (Windows, NFS), it is on a file among
// the temporary ones.
func exclude(ctx context.Context, dir string, waiting func()) (release func(), err error) {
	standIn := filepath.Join(os.TempDir(), "skillmoor-"+store.DigestOf([]byte(dir)).Hex()[:24]+".lock")
	guard := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	locked, err := guard.TryLock()
	if err != nil {
		guard = flock.New(standIn)
		locked, err = guard.TryLock()
	}
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		_, err = guard.TryLockContext(ctx, 10*time.Millisecond)
	}
	return func() { _ = guard.Unlock() }, err
}
