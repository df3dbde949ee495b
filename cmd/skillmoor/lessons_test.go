package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/project"
)

const (
	contextPackage = "[skill]\nkind = 'context'\nprofession = 'baker'\ndescription = 'Baking.'\n"
	lesson         = "---\ntitle: Rest the dough\ncompetence: urn:example:dough\n---\nFor an hour.\n"
)

// teaching returns a world whose project has a context package from a provider that takes pushes, and that provider's tip.
func teaching(t *testing.T) (w world, tip func() string) {
	w = newWorld(t)
	w.write("team/wisdom/baking/skill.toml", contextPackage)
	w.run("project", "provider", "add", "org", w.publish("team/wisdom"), "--layer", "2")
	w.run("project", "add", "org:baking")
	_, err := fixtures.Git(w.path("team/wisdom"), "config", "http.receivepack", "true")
	w.check(err)
	return w, func() string {
		revision, err := fixtures.Git(w.path("team/wisdom"), "rev-parse", "main")
		w.check(err)
		return revision
	}
}

// standIn is the part of a forge's API that a proposal uses, as its documents describe it.
type standIn struct {
	repo, requests string // paths
	// filter is the query's key for the branch, and owner what comes before the branch there.
	filter, owner string
	// head and base are the fields of a new request, and answer is the request with its branch.
	head, base, answer string

	mu     sync.Mutex
	opened []string
	// lose has it open a request, but answer with an error.
	broken, lose bool
}

func (s *standIn) serve(w http.ResponseWriter, r *http.Request, git http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	say := func(status int, body string) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
	var fields map[string]string
	switch path := r.URL.EscapedPath(); {
	case !strings.Contains(path, "/api/"):
		git.ServeHTTP(w, r)
	case path != s.repo && path != s.repo+s.requests:
		say(404, `{"message": "Not Found"}`)
	case r.Header.Get("Authorization") != "Bearer sesame":
		say(401, `{"message": "Bad credentials"}`)
	case path == s.repo:
		say(200, `{"id": 7}`)
	case r.Method == http.MethodGet:
		var found []string
		for _, branch := range s.opened {
			if r.URL.Query().Get(s.filter) == s.owner+branch {
				found = append(found, s.answer)
			}
		}
		say(200, "["+strings.Join(found, ",")+"]")
	case s.broken:
		say(403, `{"message": "Resource not accessible"}`)
	case json.NewDecoder(r.Body).Decode(&fields) != nil || fields["title"] == "" || fields[s.base] != "main" || fields[s.head] == "":
		say(422, `{"message": "Validation Failed"}`)
	case s.lose:
		s.opened = append(s.opened, fields[s.head])
		say(502, "<html>")
	default:
		s.opened = append(s.opened, fields[s.head])
		say(201, s.answer)
	}
}

func TestAProposalOpensOneRequestOnGitHubAndGitLab(t *testing.T) {
	t.Parallel()
	for name, forge := range map[string]*standIn{
		"github": {
			repo: "/api/v3/repos/team/wisdom", requests: "/pulls", filter: "head", owner: "team:", head: "head", base: "base",
			answer: `{"id": 900, "number": 4, "state": "open", "merged_at": null, "html_url": "https://forge.example/4"}`,
		},
		"gitlab": {
			repo: "/api/v4/projects/team%2Fwisdom", requests: "/merge_requests", filter: "source_branch", head: "source_branch", base: "target_branch",
			answer: `{"id": 900, "iid": 4, "state": "opened", "merged_at": null, "web_url": "https://forge.example/4"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, tip := teaching(t)
			before := tip()
			w.server.Set(fixtures.Settings{Filters: true, Intercept: forge.serve})
			expect := func(token, text string, broken, lose bool, status project.Stage, said string, requests int) {
				t.Helper()
				forge.mu.Lock()
				forge.broken, forge.lose = broken, lose
				forge.mu.Unlock()
				cmd := w.command("project", "lesson", "propose", "-", "--provider", "org", "--profession", "baker", "--jsonl")
				cmd.Env = append(cmd.Env, "SKILLMOOR_TOKEN="+token, "SKILLMOOR_TOKEN_HOST="+strings.TrimPrefix(w.server.URL, "http://"))
				cmd.Stdin = strings.NewReader(text)
				out, _ := cmd.Output()
				forge.mu.Lock()
				defer forge.mu.Unlock()
				if !strings.Contains(string(out), fmt.Sprintf(`"status":%q`, status)) || !strings.Contains(string(out), said) || len(forge.opened) != requests {
					t.Errorf("want %s, %s and %d requests; got %v and %s", status, said, requests, forge.opened, out)
				}
			}
			request := `{"forge":"` + name + `","number":4,"url":"https://forge.example/4","state":"open"}`
			expect("wrong", lesson, false, false, project.Pushed, "401 Unauthorized", 0)
			expect("sesame", lesson, true, false, project.Pushed, "Resource not accessible", 0)
			expect("sesame", lesson, false, false, project.Opened, request, 1)
			expect("sesame", lesson, false, false, project.AlreadyProposed, request, 1)
			expect("sesame", lesson+"Or two.\n", false, true, project.AlreadyProposed, request, 2)
			if tip() != before {
				t.Error("the default branch moved")
			}
		})
	}
}

// request sends one over HTTP, with the token sesame.
func (w world) request(method, url, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(w.Context(), method, url, strings.NewReader(body))
	w.check(err)
	request.Header = http.Header{"Authorization": {"Bearer sesame"}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	data, err := io.ReadAll(response.Body)
	w.check(errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(data)
}

func TestOnlyTheFlagAddsTheWritingToolAndItsRoute(t *testing.T) {
	w, tip := teaching(t)
	before := tip()
	proposal := fmt.Sprintf(`{"lesson": %q, "provider": "org", "profession": "baker"}`, lesson)
	expect := func(base, method, path, body string, status int, want string) string {
		t.Helper()
		got, answer := w.request(method, strings.TrimSuffix(base, "/mcp")+path, body)
		if got != status || !strings.Contains(answer, want) {
			t.Errorf("%s %s answers %d %s", method, path, got, answer)
		}
		return answer
	}

	w.server.Requests()
	plain := w.listen("--token", "sesame")
	expect(plain, "GET", "/actions/profession_context?profession=baker", "", 200, `"blocks":[]`)
	expect(plain, "GET", "/actions/profession_context?profession=cook", "", 404, "SKILL_NOT_FOUND")
	expect(plain, "POST", "/actions/propose_lesson", proposal, 404, "")
	if document := expect(plain, "GET", "/openapi.json", "", 200, "/actions/profession_context"); strings.Contains(document, "propose") || !json.Valid([]byte(document)) {
		t.Errorf("the document is %s", document)
	}
	if _, err := w.connect("stdio", "2025-11-25").CallTool(t.Context(), &sdk.CallToolParams{Name: "propose_lesson", Arguments: json.RawMessage(proposal)}); err == nil {
		t.Error("the tool can be called without the flag")
	}
	if requests := w.server.Requests(); len(requests) > 0 {
		t.Errorf("a read-only server contacted the provider: %v", requests)
	}

	if out, err := w.command("project", "mcp", "serve", "--transport", "http", "--port", "0", "--allow-mutations").CombinedOutput(); err == nil || !strings.Contains(string(out), "need a token") {
		t.Errorf("with no token: %v %s", err, out)
	}
	writing := w.listen("--token", "sesame", "--allow-mutations")
	expect(writing, "GET", "/openapi.json", "", 200, "/actions/propose_lesson")
	expect(writing, "POST", "/actions/propose_lesson", `{"lesson": "Bare.", "provider": "org", "profession": "baker"}`, 422, `"lesson":"Bare."`)
	expect(writing, "POST", "/actions/propose_lesson", proposal, 200, `"status":"pushed"`)
	expect(writing, "POST", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "propose_lesson", "arguments": `+proposal+`}}`, 200, `"status":"pushed"`)
	expect(w.listen("--token", "other", "--allow-mutations"), "POST", "/actions/propose_lesson", proposal, 401, "token")
	if tip() != before {
		t.Error("the default branch moved")
	}
}
