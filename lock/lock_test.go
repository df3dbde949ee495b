package lock

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/internal/store"
)

func TestMain(m *testing.M) {
	// The same cases on every run; -rapid.seed gives others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	keys   = rapid.StringMatching(`[a-zé中0-9]([a-z0-9._-]{0,6}[a-z0-9])?`)
	paths  = rapid.StringMatching(`[a-z "'#@é]{1,6}(/[a-z.]{0,3}[a-z@]){0,2}`)
	ids    = rapid.StringMatching(`[0-9a-f]{40}`)
	ranges = rapid.SampledFrom([]Requirement{"*", "^1.2", ">=1, <3 || 5.x", "~0.1.0-beta"})
)

func drawEntry(t *rapid.T) Entry {
	if rapid.IntRange(0, 5).Draw(t, "own") == 0 {
		return Entry{Path: paths.Draw(t, "path")}
	}
	ref, err := ParseRef("core:" + rapid.OneOf(keys, rapid.Map(paths, func(p string) string { return "./" + p + "/" })).Draw(t, "skill"))
	if err != nil {
		t.Fatal(err)
	}
	anyText := rapid.String()
	return Entry{
		Ref:         ref,
		Requirement: rapid.OneOf(ranges, rapid.SampledFrom([]Requirement{"", "branch:feature/x", "rev:4f0c2d1"})).Draw(t, "requirement"),
		Source:      rapid.SampledFrom([]string{"https://git.example.com/a/b", "git@git.example.com:a/b.git", "./b.git"}).Draw(t, "source"),
		Version:     anyText.Draw(t, "version"), Tag: anyText.Draw(t, "tag"), Branch: anyText.Draw(t, "branch"), Signer: anyText.Draw(t, "signer"),
		Path: paths.Draw(t, "path"), Revision: ids.Draw(t, "revision"), Tree: ids.Draw(t, "tree"),
		Digest:       store.DigestOf([]byte(anyText.Draw(t, "content"))),
		Dependencies: rapid.MapOfN(keys, ranges, 0, 3).Draw(t, "dependencies"),
		Claims: Claims{
			Kind: rapid.SampledFrom([]skill.Kind{"", "workflow"}).Draw(t, "kind"), License: anyText.Draw(t, "license"),
			Executables: rapid.SliceOfN(paths, 0, 3).Draw(t, "executables"), Permissions: rapid.SliceOfN(anyText, 0, 3).Draw(t, "permissions"),
		},
	}
}

var locks = rapid.Map(rapid.MapOfN(keys, rapid.Custom(drawEntry), 0, 4), func(skills map[string]Entry) *Lock { return &Lock{Skills: skills} })

// rewritten encodes a lock's entries afresh, with no memory of the file they came from.
func rewritten(l *Lock) []byte { return (&Lock{Skills: l.Skills}).Bytes() }

func TestEveryLockReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := locks.Draw(t, "lock")
		parsed, err := Parse(l.Bytes())
		if err != nil {
			t.Fatalf("%v\n%s", err, l.Bytes())
		}
		if !maps.EqualFunc(parsed.Skills, l.Skills, Entry.Equal) || !bytes.Equal(rewritten(parsed), l.Bytes()) {
			t.Fatalf("wrote\n%s\nread\n%s", l.Bytes(), rewritten(parsed))
		}
	})
}

func TestWhateverLockParsesIsWrittenBackIdentically(t *testing.T) {
	scraps := rapid.SampledFrom([]string{"# note\n", "\n", "\r", " ", "\"", "'", "\\", "=", "[", "x", "0", ".", "\ufeff", "\xff", "\x00", "tag = \"\"\n", "executables = []\n"})
	parsed := 0
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.SplitAfter(string(locks.Draw(t, "lock").Bytes()), "\n")
		for range rapid.IntRange(1, 2).Draw(t, "edits") {
			i, j := rapid.IntRange(0, len(lines)-1).Draw(t, "line"), rapid.IntRange(0, len(lines)-1).Draw(t, "other")
			switch at := rapid.IntRange(0, len(lines[i])).Draw(t, "column"); rapid.IntRange(0, 2).Draw(t, "edit") {
			case 0:
				lines[i] = lines[i][:at] + scraps.Draw(t, "scrap") + lines[i][at:]
			case 1:
				lines[i], lines[j] = lines[j], lines[i]
			default:
				lines[i] = ""
			}
		}
		data := []byte(strings.Join(lines, ""))
		l, err := Parse(data)
		if err != nil {
			if !fault.Is(err, fault.ProjectInvalid) {
				t.Fatalf("the error has no code: %v", err)
			}
			return
		}
		parsed++
		if !bytes.Equal(l.With(maps.Clone(l.Skills)).Bytes(), data) {
			t.Fatalf("%q was written back as %q", data, l.Bytes())
		}
		// Nor is anything lost when another entry's change has it encoded afresh.
		again, err := Parse(rewritten(l))
		if err != nil || !maps.EqualFunc(again.Skills, l.Skills, Entry.Equal) {
			t.Fatalf("%q became %q: %v", data, rewritten(l), err)
		}
	})
	if parsed < 100 {
		t.Errorf("only %d of the edited locks parsed", parsed)
	}
}

func TestPermissionHashVector(t *testing.T) {
	s, err := skill.Read("x", map[string][]byte{
		skill.Markdown: []byte("Text.\n"),
		skill.TOML:     []byte("[permissions]\nfilesystem_read = [\"src/**\"]\nnetwork = [\"api.example.com\"]\n"),
	})
	if err != nil {
		t.Fatal(err)
	}
	claims := ClaimsOf(s, nil)
	// printf 'network:api.example.com\nread:src/**\n' | sha256sum
	const want = "sha256:d22743e251ca7354e22b21bba943518371c0353b74a08c6dbf233d0978b89e63"
	if !slices.Equal(claims.Permissions, []string{"network:api.example.com", "read:src/**"}) || claims.PermissionHash != want {
		t.Errorf("got %+v", claims)
	}
}

func TestMergeChoosesTheNewerOfTwoPinsThatFit(t *testing.T) {
	m, err := ParseManifest([]byte("[providers]\ncore = \"https://git.example.com/a\"\n[skills]\nx = \"core:x@^1\"\n"), "")
	if err != nil {
		t.Fatal(err)
	}
	id := strings.Repeat("a", 40)
	conflicted := "version = 1\n[skills.x]\nref = \"core:x\"\nrequirement = \"^1\"\nsource = \"https://git.example.com/a\"\npath = \"x\"\n" +
		"<<<<<<< HEAD\nversion = \"1.9.0\"\ntag = \"v1.9.0\"\n=======\nversion = \"1.10.0\"\ntag = \"v1.10.0\"\n>>>>>>> side\n" +
		"revision = \"" + id + "\"\ntree = \"" + id + "\"\ndigest = \"" + string(store.DigestOf(nil)) + "\"\n"
	l, choices, err := Merge([]byte(conflicted), m)
	if err != nil || l.Skills["x"].Tag != "v1.10.0" || len(choices) != 1 {
		t.Fatalf("got %+v, %v, %v", l, choices, err)
	}
	if _, _, err := Merge([]byte(strings.Replace(conflicted, ">>>>>>> side\n", "", 1)), m); !fault.Is(err, fault.ProjectInvalid) {
		t.Errorf("with a marker missing: %v", err)
	}
}

func TestALargeLockIsCheckedLikeASmallOne(t *testing.T) {
	var tables strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&tables, "\n[skills.s%d]\npath = \"p%d\"\n", i, i)
	}
	sound := "version = 1\n" + tables.String()
	if l, err := Parse([]byte(sound)); err != nil || len(l.Skills) != 2000 || l.Skills["s1999"].Path != "p1999" {
		t.Fatalf("a sound lock gives %v", err)
	}
	for _, flaw := range []string{"\n[skills.s0]\npath = \"x\"\n", "colour = 1\n", "\n[other]\n", "\n[skills.\"..\"]\npath = \"x\"\n", "\n[skills.z]\n", "="} {
		if _, err := Parse([]byte(sound + flaw)); err == nil || !strings.Contains(err.Error(), "skills.lock:600") {
			t.Errorf("with %q at its end, it gives %v", flaw, err)
		}
	}
}
