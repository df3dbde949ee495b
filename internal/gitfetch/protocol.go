package gitfetch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// This file is versions 0 and 2 of git's wire protocol (gitprotocol-pack and
// gitprotocol-v2), as far as a client that never negotiates needs them.

const (
	delimiter = "0001"   // ends a section in version 2; pktline predates it
	maxText   = 64 << 20 // about half a million refs
)

// lines reads packets as lines of text.
type lines struct {
	r       *bufio.Reader
	scanner *pktline.Scanner
	size    int
}

func newLines(r *bufio.Reader) *lines { return &lines{r: r, scanner: pktline.NewScanner(r)} }

// next returns the next line, or "" at the end of a section.
func (l *lines) next() (string, error) {
	if l.size += len(delimiter) + len(l.scanner.Bytes()); l.size > maxText {
		return "", fault.New(fault.LimitExceeded, "the server lists more than the limit of 64 MiB of refs")
	}
	if next, _ := l.r.Peek(len(delimiter)); string(next) == delimiter {
		_, err := l.r.Discard(len(delimiter))
		return "", err
	}
	if l.scanner.Scan() {
		return strings.TrimSuffix(string(l.scanner.Bytes()), "\n"), nil
	}
	if line, ok := errors.AsType[*pktline.ErrorLine](l.scanner.Err()); ok {
		return "", &refusal{line.Text}
	}
	if l.scanner.Err() == nil {
		return "", io.ErrUnexpectedEOF
	}
	return "", l.scanner.Err()
}

// section returns the lines up to the end of the section.
func (l *lines) section() ([]string, error) {
	var section []string
	for {
		line, err := l.next()
		if line == "" {
			return section, err
		}
		section = append(section, line)
	}
}

// greeting is what a server says first: what it can do and, in version 0, its refs.
type greeting struct {
	v2        bool
	filter    bool
	shallow   bool
	anyObject bool // it may serve an object that is not the tip of a ref
	sha256    bool

	offered []string // version 0 only
	refs    Refs     // version 0 only
}

func readGreeting(r *bufio.Reader) (*greeting, error) {
	l := newLines(r)
	section, err := l.section()
	if err == nil && len(section) == 1 && strings.HasPrefix(section[0], "# service=") {
		section, err = l.section()
	}
	if err != nil {
		return nil, err
	}
	if len(section) == 0 || section[0] != "version 2" {
		return parseOldGreeting(section)
	}
	g := &greeting{v2: true, anyObject: true, sha256: slices.Contains(section, "object-format=sha256")}
	for _, line := range section {
		if features, ok := strings.CutPrefix(line, "fetch="); ok {
			g.filter = slices.Contains(strings.Fields(features), "filter")
			g.shallow = slices.Contains(strings.Fields(features), "shallow")
		}
	}
	return g, nil
}

func parseOldGreeting(section []string) (*greeting, error) {
	g := &greeting{refs: newRefs()}
	var head plumbing.ReferenceName
	for _, line := range section {
		line, offered, first := strings.Cut(line, "\x00")
		if first {
			g.offered = strings.Fields(offered)
			g.sha256 = slices.Contains(g.offered, "object-format=sha256")
		}
		id, name, _ := strings.Cut(line, " ")
		if g.sha256 || id == "version" || id == "shallow" {
			continue
		}
		if !plumbing.IsHash(id) {
			return nil, errMalformed
		}
		// An annotated tag is followed by its commit, as NAME^{}, which so replaces it.
		g.refs.add(plumbing.ReferenceName(strings.TrimSuffix(name, "^{}")), plumbing.NewHash(id))
	}
	for _, capability := range g.offered {
		if target, ok := strings.CutPrefix(capability, "symref=HEAD:"); ok {
			head = plumbing.ReferenceName(target)
		}
	}
	g.refs.settleDefault(head)
	g.filter = slices.Contains(g.offered, "filter")
	g.shallow = slices.Contains(g.offered, "shallow")
	g.anyObject = slices.Contains(g.offered, "allow-reachable-sha1-in-want")
	return g, nil
}

var errMalformed = errors.New("the answer is not in git's protocol")

// message builds a request. Writing to memory cannot fail, and no line is too long.
type message struct{ bytes.Buffer }

func (m *message) line(text string) { _ = pktline.NewEncoder(m).EncodeString(text + "\n") }
func (m *message) flush()           { m.Write(pktline.FlushPkt) }

func (m *message) command(name string) {
	m.line("command=" + name)
	m.WriteString(delimiter)
}

func (m *message) ids(verb string, ids []plumbing.Hash) {
	for _, id := range ids {
		m.line(verb + " " + id.String())
	}
}

func listRefsRequest() []byte {
	var m message
	m.command("ls-refs")
	// The prefixes spare the server from listing every pull request.
	for _, line := range []string{"peel", "symrefs", "ref-prefix HEAD", "ref-prefix refs/heads/", "ref-prefix refs/tags/"} {
		m.line(line)
	}
	m.flush()
	return m.Bytes()
}

func readRefList(r *bufio.Reader) (Refs, error) {
	section, err := newLines(r).section()
	if err != nil {
		return Refs{}, err
	}
	refs := newRefs()
	var head plumbing.ReferenceName
	for _, line := range section {
		fields := strings.Split(line, " ")
		if len(fields) < 2 {
			return Refs{}, errMalformed
		}
		id, name := fields[0], plumbing.ReferenceName(fields[1])
		for _, attribute := range fields[2:] {
			switch key, value, _ := strings.Cut(attribute, ":"); {
			case key == "peeled":
				id = value
			case key == "symref-target" && name == plumbing.HEAD:
				head = plumbing.ReferenceName(value)
			}
		}
		if !plumbing.IsHash(id) {
			return Refs{}, errMalformed
		}
		refs.add(name, plumbing.NewHash(id))
	}
	refs.settleDefault(head)
	return refs, nil
}

// request asks for one pack.
type request struct {
	wants   []plumbing.Hash
	haves   []plumbing.Hash
	shallow bool // leave out the history of the wanted commits
	filter  packp.Filter
}

func (g *greeting) encode(req request) []byte {
	var m message
	if g.v2 {
		m.command("fetch")
		m.line("ofs-delta")
		m.line("no-progress")
		m.ids("want", req.wants)
	} else {
		// Some servers insist on multi_ack, though a client that says done at once has no use for it.
		chosen := slices.DeleteFunc([]string{"multi_ack_detailed", "side-band-64k", "ofs-delta", "no-progress", "shallow", "filter"},
			func(capability string) bool { return !slices.Contains(g.offered, capability) })
		m.line(fmt.Sprintf("want %s %s", req.wants[0], strings.Join(chosen, " ")))
		m.ids("want", req.wants[1:])
	}
	if req.shallow && g.shallow {
		m.line("deepen 1")
	}
	if req.filter != "" {
		m.line("filter " + string(req.filter))
	}
	if !g.v2 {
		m.flush()
	}
	m.ids("have", req.haves)
	m.line("done")
	if g.v2 {
		m.flush()
	}
	return m.Bytes()
}

// findPack skips what precedes the pack in an answer, and returns the pack.
func findPack(r *bufio.Reader) (io.Reader, error) {
	l := newLines(r)
	for {
		switch next, err := r.Peek(5); {
		case len(next) == 0 && errors.Is(err, io.EOF):
			return nil, &refusal{"it answered with no pack"} // how git dies of a request it dislikes
		case string(next) == "PACK\x00":
			return r, nil
		case len(next) == 5 && sideband.Channel(next[4]) <= sideband.ErrorMessage: // any other packet goes on in text
			return &untilEnd{r: sideband.NewDemuxer(sideband.Sideband64k, r)}, nil
		}
		if _, err := l.next(); err != nil {
			return nil, err
		}
	}
}

// untilEnd reads no further once it has met the end of an answer. On a connection that stays
// open, that would wait for ever.
type untilEnd struct {
	r   io.Reader
	err error
}

func (u *untilEnd) Read(b []byte) (n int, _ error) {
	if u.err == nil {
		n, u.err = u.r.Read(b)
	}
	return n, u.err
}
