package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// The expected digest was computed with sha256sum, as docs/files.md shows.
func TestDigestVector(t *testing.T) {
	listing := Listing{
		{Path: "a/run.sh", Executable: true, Sum: sha256.Sum256([]byte("#!/bin/sh\n"))},
		{Path: "a-b", Executable: false, Sum: sha256.Sum256(nil)},
		{Path: "SKILL.md", Executable: false, Sum: sha256.Sum256([]byte("Hello.\n"))},
	}
	if got := listing.Digest(); got != "sha256:f56569227edff4902133c11f707f4198620d35c0558e6613296acee71b259a52" {
		t.Errorf("got %s", got)
	}
}

func put(t *testing.T, o *Objects, contents ...string) []plumbing.Hash {
	t.Helper()
	batch, err := o.NewBatch()
	if err != nil {
		t.Fatal(err)
	}
	defer batch.Discard()
	ids := make([]plumbing.Hash, len(contents))
	for i, content := range contents {
		if ids[i], err = batch.Add(plumbing.BlobObject, int64(len(content)), strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
	}
	if err := batch.Commit(); err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestNoFlippedByteOfAPackGivesWrongContent(t *testing.T) {
	cache := At(t.TempDir())
	contents := []string{"first", "second", ""}
	ids := put(t, cache.Objects("x"), contents...)
	files, _ := filepath.Glob(filepath.Join(cache.Objects("x").Dir(), "*"+packSuffix))
	sound, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	for at := range sound {
		damaged := bytes.Clone(sound)
		damaged[at] ^= 0x40
		if err := os.WriteFile(files[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		objects, noticed := cache.Objects("x"), false
		for i, id := range ids {
			data, err := objects.Read(plumbing.BlobObject, id)
			if errors.Is(err, ErrDamaged) || errors.Is(err, ErrAbsent) {
				noticed = true
			} else if err != nil || string(data) != contents[i] {
				t.Fatalf("with byte %d flipped: %q, %v", at, data, err)
			}
		}
		if !noticed {
			t.Errorf("flipping byte %d went unnoticed", at)
		}
	}
}

func TestTidyMergesPacksAndKeepsEveryObject(t *testing.T) {
	cache := At(t.TempDir())
	var ids []plumbing.Hash
	for i := range 60 {
		ids = append(ids, put(t, cache.Objects("x"), fmt.Sprint(i))...)
	}
	if err := cache.Objects("x").Tidy(); err != nil {
		t.Fatal(err)
	}
	objects := cache.Objects("x")
	for i, id := range ids {
		if data, err := objects.Read(plumbing.BlobObject, id); string(data) != fmt.Sprint(i) {
			t.Errorf("object %d is %q, %v", i, data, err)
		}
	}
	if len(objects.packs) > 10 {
		t.Errorf("%d packs are left", len(objects.packs))
	}
}
