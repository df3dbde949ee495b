package bundle

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// The input is the archive inside the gzip, whose checksum would otherwise stop every change.
func FuzzBundle(f *testing.F) {
	file, err := os.ReadFile("../../fixtures/formats/1/bundle.tar.gz")
	if err != nil {
		f.Fatal(err)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		f.Fatal(err)
	}
	sound, err := io.ReadAll(unzipped)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sound)
	f.Fuzz(func(t *testing.T, archive []byte) {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
		_, _ = w.Write(archive)
		_ = w.Close()
		r, err := Open(&zipped, "bundle", "/project")
		if err == nil {
			err = r.Unpack(t.Context(), nil)
		}
		if _, explained := errors.AsType[*fault.Error](err); err != nil && (!explained || bytes.Equal(archive, sound)) {
			t.Errorf("it fails with %v", err)
		}
	})
}
