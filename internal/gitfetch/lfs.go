package gitfetch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/internal/text"
)

// This file is Git LFS: its pointers, and the batch API with the basic transfer.

const (
	lfsPath = ".git/info/lfs"
	lfsType = "application/vnd.git-lfs+json"
)

// MayBePointer reports whether a blob of this size could be an LFS pointer.
func MayBePointer(size int64) bool { return 120 <= size && size <= 160 }

var pointerText = text.Pattern(`\Aversion https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize ([0-9]{1,18})(?:\r?\n)?\z`)

// ParsePointer returns the file that a blob stands for, if it is an LFS pointer.
func ParsePointer(blob plumbing.Hash, data []byte) (store.Large, bool) {
	if !bytes.HasPrefix(data, []byte("version ")) {
		return store.Large{}, false
	}
	m := pointerText().FindSubmatch(data)
	if m == nil {
		return store.Large{}, false
	}
	size, _ := strconv.ParseInt(string(m[2]), 10, 64)
	return store.Large{Pointer: blob, OID: string(m[1]), Size: size}, true
}

// link is an address that an LFS server gives, with the headers to send there.
type link struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

func (l link) header(more http.Header) http.Header {
	for name, value := range l.Header {
		more.Set(name, value)
	}
	return more
}

type lfsObject struct {
	OID     string `json:"oid"`
	Size    int64  `json:"size"`
	Actions struct {
		Download link `json:"download"`
	} `json:"actions,omitzero"`
	Error struct {
		Message string `json:"message"`
	} `json:"error,omitzero"`
}

func (s *server) Large(ctx context.Context, files []store.Large) (map[store.Large]string, error) {
	const perBatch, downloads = 100, 8 // as git-lfs does
	w, endpoint, err := s.transport.lfs(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	absent := map[store.Large]string{}
	s.advance(Advance{Expected: len(files)})
	for part := range slices.Chunk(files, perBatch) {
		answers, err := askBatch(ctx, w, endpoint, part)
		if err != nil {
			return nil, s.explain(err)
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(downloads)
		for _, file := range part {
			group.Go(func() error {
				why, err := s.download(ctx, w, endpoint, file, answers[file.OID])
				mu.Lock()
				defer mu.Unlock()
				if s.advance(Advance{Objects: 1}); why != "" {
					absent[file] = why
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, s.explain(err)
		}
	}
	return absent, nil
}

func askBatch(ctx context.Context, w *web, endpoint link, files []store.Large) (map[string]lfsObject, error) {
	batch := struct {
		Operation string      `json:"operation"`
		Transfers []string    `json:"transfers"`
		Objects   []lfsObject `json:"objects"`
	}{Operation: "download", Transfers: []string{"basic"}}
	for _, file := range files {
		batch.Objects = append(batch.Objects, lfsObject{OID: file.OID, Size: file.Size})
	}
	body, _ := json.Marshal(batch) // plain data always encodes
	answers := map[string]lfsObject{}
	header := endpoint.header(http.Header{"Accept": {lfsType}, "Content-Type": {lfsType}})
	return answers, w.do(ctx, call{strings.TrimSuffix(endpoint.Href, "/") + "/objects/batch", header, body, func(response *http.Response, body *bufio.Reader) error {
		var answer struct{ Objects []lfsObject }
		switch {
		case response.StatusCode == http.StatusNotFound: // it serves no LFS at all
			return nil
		case response.StatusCode != http.StatusOK:
			return &refusal{"its LFS server answered " + statusOf(response)}
		}
		err := json.NewDecoder(io.LimitReader(body, 16<<20)).Decode(&answer)
		for _, object := range answer.Objects {
			answers[object.OID] = object
		}
		return err
	}})
}

// download stores one file, or says why the server does not have it.
func (s *server) download(ctx context.Context, w *web, endpoint link, file store.Large, answer lfsObject) (absent string, err error) {
	from := answer.Actions.Download
	switch {
	case from.Href == "":
		return cmp.Or(answer.Error.Message, "the provider does not serve it"), nil
	case !strings.HasPrefix(from.Href, "https://") && (strings.HasPrefix(endpoint.Href, "https://") || !strings.HasPrefix(from.Href, "http://")):
		return "the provider gives an unencrypted address for it", nil
	}
	err = w.do(ctx, call{url: from.Href, header: from.header(http.Header{}), read: func(response *http.Response, body *bufio.Reader) error {
		if response.StatusCode != http.StatusOK {
			absent = "the server answered " + statusOf(response)
			return nil
		}
		received := &countingReader{r: body}
		err := s.objects.AddLarge(file, received)
		if errors.Is(err, store.ErrDamaged) && received.n < file.Size && response.ContentLength < 0 { // the transfer is at fault, not the file
			return io.ErrUnexpectedEOF
		}
		return checked(err, s.url, file)
	}})
	return absent, err
}

func checked(err error, url string, file store.Large) error {
	if errors.Is(err, store.ErrDamaged) {
		return fault.New(fault.DigestMismatch, "the LFS file %s from %s does not match its pointer", file.OID, url).WithHint("its author must upload it again")
	}
	return err
}

func (l *local) Large(_ context.Context, files []store.Large) (map[store.Large]string, error) {
	absent := map[store.Large]string{}
	for _, file := range files {
		content, err := os.Open(filepath.Join(l.dir, "lfs", "objects", file.OID[:2], file.OID[2:4], file.OID))
		if errors.Is(err, fs.ErrNotExist) {
			absent[file] = "the repository does not have it; git lfs fetch there may bring it"
			continue
		} else if err != nil {
			return nil, err
		}
		if err := errors.Join(checked(l.objects.AddLarge(file, content), l.url, file), content.Close()); err != nil {
			return nil, err
		}
	}
	return absent, nil
}
