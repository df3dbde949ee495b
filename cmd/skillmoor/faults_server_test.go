package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/fault"
)

var serverFaults = strings.Fields("stall stall-midway truncate drop flip redirect 429 500")

// unreliable is a server that spoils about every third answer.
type unreliable struct {
	mu     sync.Mutex
	random *rand.Rand
	counts map[string]int
	sound  func(http.ResponseWriter, *http.Request, http.Handler)
	other  string
}

func (u *unreliable) choose() (how string, at float64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.random.IntN(3) == 0 {
		how = serverFaults[u.random.IntN(len(serverFaults))]
		u.counts[how]++
	}
	return how, u.random.Float64()
}

func (u *unreliable) serve(w http.ResponseWriter, r *http.Request, git http.Handler) {
	how, at := u.choose()
	switch how {
	case "":
		u.sound(w, r, git)
		return
	case "stall", "429", "500":
		misbehave(how, 1, "")(w, r, git)
		return
	case "redirect":
		http.Redirect(w, r, u.other+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		return
	}
	whole := httptest.NewRecorder()
	u.sound(whole, r, git)
	maps.Copy(w.Header(), whole.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(whole.Code)
	body := whole.Body.Bytes()
	cut := int(at * float64(len(body)))
	if how == "flip" { // in a pack: nothing but TLS can guard the list of refs
		if pack := strings.Index(string(body), "PACK"); pack >= 0 {
			body[pack+int(at*float64(len(body)-pack))] ^= 4
		}
		cut = len(body)
	}
	_, _ = w.Write(body[:cut])
	_ = http.NewResponseController(w).Flush()
	switch how {
	case "stall-midway":
		<-r.Context().Done()
	case "drop":
		panic(http.ErrAbortHandler)
	}
}

func TestFaultAnUnreliableServerGivesAllOrNothing(t *testing.T) {
	tr := newTrial(t)
	lfs := serveLFS(tr.path("lfs"))
	other, err := fixtures.Serve(tr.dir, fixtures.Settings{Filters: true, Intercept: lfs})
	tr.check(err)
	t.Cleanup(other.Close)
	u := &unreliable{random: rand.New(rand.NewPCG(*faultSeed, 10)), counts: map[string]int{}, sound: lfs, other: other.URL}
	total, failed := rounds(5, 300), 0
	for range total {
		j := tr.next()
		tr.empty("cache")
		tr.server.Set(fixtures.Settings{Filters: tr.IntN(4) > 0, OldProtocol: tr.IntN(4) == 0, Intercept: u.serve})
		tr.env = []string{"SKILLMOOR_TIMEOUT=400ms"}
		if tr.allOrNothing(j, "with an unreliable server", fault.FetchFailed) {
			failed++
		}
		tr.env = nil
		tr.behave()
		tr.finish(j)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	t.Logf("%d commands, of which %d gave up, met these faults: %v", total, failed, u.counts)
	if *long && (failed > total/2 || len(u.counts) < len(serverFaults)) {
		t.Error("too few got through, or a kind of fault never came")
	}
}

func TestFaultRewrittenHistoryNeverChangesWhatALockInstalls(t *testing.T) {
	tr := newTrial(t)
	clone := tr.jobs[3]
	tr.manySkills("forged")
	root, err := fixtures.Git(tr.path("many"), "commit-tree", "-m", "Start again", "HEAD^{tree}")
	tr.check(err)
	for _, command := range []string{"reset --quiet --hard " + root, "reflog expire --expire=now --all", "gc --quiet --prune=now"} {
		_, err := fixtures.Git(tr.path("many"), strings.Fields(command)...)
		tr.check(err)
	}

	tr.copy("start/clone", "project")
	tr.allOrNothing(clone, "with the old commit cached")
	if online := ask[struct{}](tr.world, "project", "verify", "--online"); online.OK || online.Errors[0].Code != string(fault.ProvenanceMismatch) {
		t.Errorf("verify --online says %v", online.Errors)
	}
	tr.copy("start/clone", "project")
	tr.empty("cache")
	if !tr.allOrNothing(clone, "with the old commit gone", fault.FetchFailed, fault.ProvenanceMismatch) {
		t.Error("something was installed")
	}
	tr.run("project", "update")
	tr.run("project", "verify", "--online")
	if got := tr.read("project/.claude/skills/s0/a.md"); got != fmt.Sprintln("forged", 0, "a.md") {
		t.Errorf("update brought %q", got)
	}
}
