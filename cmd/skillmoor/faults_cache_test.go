package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/store"
)

// cacheFiles returns those of a cache that are not empty, by their kind.
func (tr *trial) cacheFiles(dir string) map[string][]string {
	kinds := map[string][]string{}
	tr.check(store.Walk(tr.path(dir), func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil && info.Size() > 0 {
			kind := strings.Split(name, "/")[1] + path.Ext(name)
			kinds[kind] = append(kinds[kind], name)
		}
		return err
	}))
	return kinds
}

func (tr *trial) spoil(file string) {
	data := []byte(tr.read(file))
	switch at := tr.IntN(len(data)); tr.IntN(4) {
	case 0:
		data = data[:at]
	case 1: // as a power cut leaves it
		clear(data[at:])
	default:
		data[at] ^= 1 << tr.IntN(8)
	}
	tr.check(os.Remove(tr.path(file)))
	tr.write(file, string(data))
}

var mayDiffer = regexp.MustCompile(`"(refreshed_at|age_seconds|cache_hit)":[^,}]*|\{"code":"cache-damaged"[^}]*\}`)

// look returns what the commands that only read say.
func (tr *trial) look() (said string) {
	for _, args := range [][]string{{"search", "second"}, {"info", "s1"}, {"diff", "s1", "s2"}, {"fetch", "s0"}, {"verify", "--online"}} {
		out, _ := tr.command("ahead", append(args, "--jsonl")...).Output()
		said += mayDiffer.ReplaceAllString(string(out), "")
	}
	copies, err := describeTree(tr.path("cache/v1/skills"))
	tr.check(err)
	return said + copies
}

func TestFaultDamageInTheCacheIsNeverServed(t *testing.T) {
	tr := newTrial(t)
	tr.look()
	want := tr.look()
	tr.copy("cache", "sound")
	files := tr.cacheFiles("sound")
	kinds := slices.Sorted(maps.Keys(files))
	for _, kind := range []string{"sources", "sources.pack", "sources.lfs", "indexes", "projects", "skills.md"} {
		if !slices.Contains(kinds, kind) || strings.Contains(want, `"ok":false`) {
			t.Fatalf("the cache has the kinds %v, and the commands say %s", kinds, want)
		}
	}
	total, missed := rounds(len(kinds), 60*len(kinds)), 0
	for round := range total {
		j, kind := tr.next(), kinds[round%len(kinds)]
		file := files[kind][tr.IntN(len(files[kind]))]
		damage := func() { // each command mends what it meets
			tr.copy("sound", "cache")
			tr.spoil("cache/" + file)
		}
		damage()
		if offline := *j; tr.IntN(2) == 0 && j.args[0] == "install" {
			offline.args = []string{"install", "--offline"}
			if tr.allOrNothing(&offline, "offline, with damage in "+file, fault.CacheMiss) {
				missed++
			}
		}
		damage()
		if got := tr.look(); got != want {
			t.Fatalf("with damage in %s, the commands say\n%s\nwant\n%s", file, got, want)
		}
		damage()
		tr.allOrNothing(j, "with damage in "+file)
	}
	t.Logf("%d damaged files of %d kinds; %d offline installs refused", total, len(kinds), missed)
}
