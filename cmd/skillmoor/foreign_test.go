package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillmoor/skillmoor/fixtures"
)

// This file has the script commands that make what other programs would.

// large FILE TEXT writes a Git LFS pointer in $WORK/FILE, puts the text in $WORK/lfs, and sets $OID.
func large(ts *testscript.TestScript, _ bool, args []string) {
	content := []byte(args[1] + "\n")
	oid := fmt.Sprintf("%x", sha256.Sum256(content))
	pointer := fmt.Appendf(nil, "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content))
	ts.Check(errors.Join(fixtures.WriteFile(inWork(ts, args[0]), pointer, false), fixtures.WriteFile(inWork(ts, "lfs/"+oid), content, false)))
	ts.Setenv("OID", oid)
}

// serveLFS is the batch API for the files in a folder, which are named by their ids.
func serveLFS(dir string) func(http.ResponseWriter, *http.Request, http.Handler) {
	return func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		var batch struct{ Objects []struct{ OID string } }
		switch {
		case strings.HasPrefix(r.URL.Path, "/lfs/"):
			http.ServeFile(w, r, filepath.Join(dir, path.Base(r.URL.Path)))
		case strings.HasSuffix(r.URL.Path, ".git/info/lfs/objects/batch") && json.NewDecoder(r.Body).Decode(&batch) == nil:
			var answers []string
			for _, o := range batch.Objects {
				answers = append(answers, fmt.Sprintf(`{"oid":%q,"actions":{"download":{"href":"http://%s/lfs/%[1]s"}}}`, o.OID, r.Host))
			}
			_, _ = fmt.Fprintf(w, `{"objects":[%s]}`, strings.Join(answers, ","))
		default:
			git.ServeHTTP(w, r)
		}
	}
}

// vercelhash FOLDER FILE... sets $HASH to what Vercel's skills records for those files, in that order.
func vercelHash(ts *testscript.TestScript, _ bool, args []string) {
	var all string
	for _, name := range args[1:] {
		all += name + ts.ReadFile(inWork(ts, args[0]+"/"+name))
	}
	ts.Setenv("HASH", fmt.Sprintf("%x", sha256.Sum256([]byte(all))))
}

// repack FROM TO SUFFIX CHANGE [VALUE] copies an archive, and changes the entries whose names end so:
// drop, content TEXT, name PATH, symlink, or size N, which only the header claims.
func repack(ts *testscript.TestScript, _ bool, args []string) {
	unzipped, err := gzip.NewReader(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	from, to, changed := tar.NewReader(unzipped), tar.NewWriter(zipped), false
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		content, err := io.ReadAll(from)
		ts.Check(err)
		if strings.HasSuffix(header.Name, args[2]) {
			switch changed = true; args[3] {
			case "drop":
				continue
			case "content":
				content = []byte(unescape(ts, args[4]))
				header.Size = int64(len(content))
			case "name":
				header.Name = args[4]
			case "symlink":
				header.Typeflag, header.Linkname, header.Size, content = tar.TypeSymlink, "/", 0, nil
			case "size":
				header.Size, _ = strconv.ParseInt(args[4], 10, 64)
			}
		}
		if to.WriteHeader(header) == nil { // nothing can follow an entry that is shorter than it claims
			_, _ = to.Write(content)
		}
	}
	if _ = to.Close(); !changed {
		ts.Fatalf("no entry ends in %s", args[2])
	}
	ts.Check(errors.Join(zipped.Close(), os.WriteFile(ts.MkAbs(args[1]), out.Bytes(), 0o644)))
}

// keys NAME writes fixtures.Keys in $WORK.
func keys(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(fixtures.Keys(inWork(ts, args[0])))
}
