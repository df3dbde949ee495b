package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/store"
)

// served returns a world whose project has something for every tool.
func served(t *testing.T) world {
	w := newWorld(t)
	w.check(fixtures.Providers(w.dir))
	w.write("more/critic/skill.toml", "[skill]\nkind = 'agent'\ndescription = 'Finds fault.'\ncapabilities = ['review.code']\n")
	w.write("more/asks/skill.toml", "[skill]\nkind = 'prompt-pack'\ndescription = 'Questions.'\n")
	w.write("more/asks/prompts/why.md", "---\ndescription: Asks why.\n---\nWhy {{thing}}?\n")
	w.write("more/asks/prompts/why.txt", "But why?")
	w.write("more/baking/skill.toml", contextPackage)
	w.write("more/baking/lessons/rest.md", lesson)
	w.write("more/art/SKILL.md", "---\nname: art\ndescription: Draws.\n---\r\n")
	w.write("more/art/a b/é#.bin", "\xff\x00\x01")
	w.write("project/_model/architecture.toml", "layers = 3\n")
	w.write("project/skills.toml", "[mcp]\nschema_dirs = ['_model']\n")
	w.write("home/.claude/skills/mine/SKILL.md", "---\nname: mine\ndescription: Waters plants.\ndisable-model-invocation: true\n---\n")
	w.run("project", "add", w.server.URL+"/core", "--skill", "graph-review")
	w.write("core/skills/graph-review/news.md", "More.")
	w.publish("core", "graph-review-v1.3.0")
	w.run("project", "provider", "add", "more", w.publish("more"), "--layer", "2")
	w.run("project", "add", w.server.URL+"/more", "--all")
	w.run("project", "cache", "refresh")
	w.run("project", "fetch", "core:graph-review@1.3.0")
	return w
}

// listen starts the server over HTTP, and returns its URL.
func (w world) listen(args ...string) string {
	cmd := w.command("project", append([]string{"mcp", "serve", "--transport", "http", "--port", "0"}, args...)...)
	said, err := cmd.StderrPipe()
	w.check(errors.Join(err, cmd.Start()))
	lines := bufio.NewReader(said)
	w.Cleanup(func() {
		w.check(cmd.Process.Signal(os.Interrupt))
		rest, _ := io.ReadAll(lines)
		if err := cmd.Wait(); err != nil || len(rest) > 0 {
			w.Errorf("the server ended with %v: %s", err, rest)
		}
	})
	line, err := lines.ReadString('\n')
	w.check(err)
	return strings.TrimSpace(strings.TrimPrefix(line, "serving MCP at "))
}

func (w world) connect(transport, revision string) *sdk.ClientSession {
	var way sdk.Transport = &sdk.CommandTransport{Command: w.command("project", "mcp", "serve")}
	if transport == "http" {
		way = &sdk.StreamableClientTransport{Endpoint: w.listen()}
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(w.Context(), way, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	w.check(err)
	w.Cleanup(func() { w.check(session.Close()) })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		w.Fatalf("the revision is %s, want %s", got, revision)
	}
	return session
}

// call returns the envelope, as the text of the result has it.
func (w world) call(session *sdk.ClientSession, tool, arguments string) (*sdk.CallToolResult, string) {
	w.Helper()
	result, err := session.CallTool(w.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	w.check(err)
	return result, result.Content[0].(*sdk.TextContent).Text
}

var calls = []struct{ tool, arguments, want string }{
	{"registry_search", `{"query": "review a change", "limit": 1}`, `"results":[{"ref":"core:graph-review"`},
	{"registry_search", `{"query": "release notes"}`, `"count":0`},
	{"registry_search", `{"query": "write a commit message; then release notes", "scope": "catalog"}`, `"results":[{"ref":"core:release-notes"`},
	{"registry_search", `{"query": "review", "kind": "agent", "capability": "review.code", "trust": "discovered", "channel": "stable"}`, `"count":1,`},
	{"registry_search", `{"query": " "}`, `"code":"USAGE"`},
	{"registry_search", `{"query": "a", "limit": 101}`, `"code":"USAGE"`},
	{"registry_search", `{"query": "a", "commit": true}`, `"code":"PERMISSION_DENIED"`},
	{"registry_get_skill", `{"ref": "graph-review"}`, `"provenance":{"ref":"core:graph-review"`},
	{"registry_get_skill", `{"ref": "core:graph-review", "version": ">1.2 <2 || ^7"}`, `"version":"1.3.0"`},
	{"registry_get_skill", `{"ref": "core:../x"}`, `"code":"PERMISSION_DENIED"`},
	{"registry_get_agent", `{"ref": "critic"}`, `"kind":"agent"`},
	{"registry_get_agent", `{"ref": "art"}`, `"code":"SKILL_NOT_FOUND"`},
	{"registry_resolve", `{"ref": "core:graph-review"}`, `"winner":{"label":"1.3.0 `},
	{"registry_compare_versions", `{"a": "core:graph-review@1.3.0", "b": "graph-review"}`, `"from":{"label":"1.3.0 `},
	{"registry_compare_versions", `{"a": "_model/x", "b": "graph-review"}`, `"code":"SKILL_NOT_FOUND"`},
	{"registry_list_capabilities", `{}`, `{"name":"review.code","refs":["more:critic"]}`},
	{"registry_check_compatibility", `{"ref": "graph-review", "tools": ["python3"]}`, `"compatible":true`},
	{"registry_check_compatibility", `{"ref": "graph-review", "tool": "git"}`, `"code":"SKILL_INCOMPATIBLE"`},
	{"inventory_skills", `{}`, `"manual-only":1`},
	{"search_skills", `{"query": "watering"}`, `"name":"mine"`},
	{"recommend_skills", `{"task": "review the change and water the plants", "primaryLimit": 1, "candidateLimit": 2}`, `"intent":"review"`},
	{"recommend_skills", `{"task": "zzz"}`, `"intent":null,"primary":[]`},
	{"explain_skill", `{"name": "mine"}`, `"invocation":"manual-only"`},
	{"explain_skill", `{"name": "art --delete"}`, `"code":"PERMISSION_DENIED"`},
	{"get_schema", `{"id": "_model/architecture.toml"}`, `"content":{"layers":3}`},
	{"get_schema", `{"type": "package"}`, `"id":"critic/skill.toml"`},
	{"get_schema", `{"id": "lesson"}`, `"competence"`},
	{"get_profession_context", `{"profession": "baker"}`, `"layer":2,"title":"Rest the dough"`},
	{"suggest_promotion", `{}`, `"lessons":1,"count":0,"pairs":[]`},
}

func TestTheOfficialClientDrivesEveryToolAndNothingChanges(t *testing.T) {
	w := served(t)
	before, err := store.HashFolder(w.path("project"))
	w.check(err)
	w.server.Requests()
	for _, transport := range []string{"stdio", "http"} {
		for _, revision := range []string{"2024-11-05", "2025-11-25", "2026-07-28"} {
			t.Run(transport+" "+revision, func(t *testing.T) {
				w := world{T: t, dir: w.dir, server: w.server}
				session := w.connect(transport, revision)
				w.callEveryTool(session)
				w.readEverything(session)
			})
		}
	}
	after, err := store.HashFolder(w.path("project"))
	if w.check(err); !slices.Equal(before, after) {
		t.Errorf("the project was\n%v\nand is\n%v", before, after)
	}
	if requests := w.server.Requests(); len(requests) > 0 {
		t.Errorf("the server contacted a provider: %v", requests)
	}
}

func (w world) callEveryTool(session *sdk.ClientSession) {
	listed, err := session.ListTools(w.Context(), nil)
	w.check(err)
	made := 0
	for _, tool := range listed.Tools {
		if a := tool.Annotations; !a.ReadOnlyHint || !a.IdempotentHint || *a.DestructiveHint || *a.OpenWorldHint {
			w.Errorf("%s is marked %+v", tool.Name, a)
		}
		var schema jsonschema.Schema
		encoded, _ := json.Marshal(tool.OutputSchema)
		w.check(json.Unmarshal(encoded, &schema))
		output, err := schema.Resolve(nil)
		w.check(err)
		succeeded := false
		for _, c := range calls {
			if c.tool != tool.Name {
				continue
			}
			result, envelope := w.call(session, c.tool, c.arguments)
			if err := output.Validate(result.StructuredContent); err != nil || !strings.Contains(envelope, c.want) || result.IsError != strings.HasPrefix(c.want, `"code"`) {
				w.Errorf("%s %s gives %s\nwant %s; its schema says %v", c.tool, c.arguments, envelope, c.want, err)
			}
			made, succeeded = made+1, succeeded || !result.IsError
		}
		if !succeeded {
			w.Errorf("no call of %s succeeded", tool.Name)
		}
	}
	if made != len(calls) {
		w.Errorf("the listed tools take only %d of the %d calls", made, len(calls))
	}
}

func (w world) readEverything(session *sdk.ClientSession) {
	for uri, want := range map[string]string{
		"skillmoor://lock":                     w.read("project", "skills.lock"),
		"skill://more/art/SKILL.md":            w.read("more/art/SKILL.md"),
		"skill://more/art/a%20b/%C3%A9%23.bin": "\xff\x00\x01",
	} {
		result, err := session.ReadResource(w.Context(), &sdk.ReadResourceParams{URI: uri})
		if w.check(err); result.Contents[0].Text+string(result.Contents[0].Blob) != want {
			w.Errorf("%s is %+v", uri, result.Contents[0])
		}
	}
	listed, err := session.ListResources(w.Context(), nil)
	if w.check(err); len(listed.Resources) != 9 {
		w.Errorf("%d resources are listed, not three and one for each of six packages", len(listed.Resources))
	}
	for _, resource := range listed.Resources {
		_, err := session.ReadResource(w.Context(), &sdk.ReadResourceParams{URI: resource.URI})
		w.check(err)
	}
	prompt, err := session.GetPrompt(w.Context(), &sdk.GetPromptParams{Name: "asks.why", Arguments: map[string]string{"thing": "{{thing}} now"}})
	if w.check(err); prompt.Messages[0].Content.(*sdk.TextContent).Text != "Why {{thing}} now?\n" {
		w.Errorf("the prompt is %+v", prompt.Messages[0].Content)
	}
}

func TestARunningServerFollowsTheProject(t *testing.T) {
	w := newWorld(t)
	w.check(fixtures.Providers(w.dir))
	session := w.connect("stdio", "2025-11-25")
	expect := func(when, tool, arguments, want string) {
		t.Helper()
		if _, envelope := w.call(session, tool, arguments); !strings.Contains(envelope, want) {
			t.Errorf("%s, %s gives %s\nwant %s", when, tool, envelope, want)
		}
	}
	const notes, pinned = `{"query": "release notes"}`, `{"name": "release-notes"}`
	expect("with no project", "registry_search", notes, "there is no skills.toml")
	expect("with no project", "search_skills", notes, `"ok":true`)
	w.write("home/.agents/skills/jotter/SKILL.md", "Takes notes.")
	expect("with a new user-level folder", "search_skills", notes, "Takes notes.")
	w.write("home/.agents/skills/jotter/SKILL.md", "Keeps notes.")
	expect("after an edit there", "search_skills", notes, "Keeps notes.")
	w.run("project", "add", w.server.URL+"/core", "--skill", "release-notes")
	expect("after add", "registry_search", notes, `"ref":"core:release-notes"`)

	lockText := w.read("project", "skills.lock")
	w.write("project/skills.lock", "<<<<<<< ours\n")
	expect("in a merge", "registry_search", notes, "PROJECT_INVALID")
	digest := regexp.MustCompile(`sha256:\w+`).FindString(lockText)
	w.write("project/skills.lock", strings.Replace(lockText, digest, fmt.Sprintf("sha256:%x", sha256.Sum256(nil)), 1))
	expect("with a false digest", "explain_skill", pinned, "DIGEST_MISMATCH")
	expect("with a false digest", "registry_search", notes, "DIGEST_MISMATCH")
	w.write("project/skills.lock", lockText)

	w.check(os.RemoveAll(w.path("cache")))
	w.write("project/.claude/skills/release-notes/SKILL.md", "Edited.")
	expect("with no cache and one sound copy", "explain_skill", pinned, "Drafts release notes")
	w.write("project/.agents/skills/release-notes/SKILL.md", "Edited.")
	expect("with no cache and no sound copy", "explain_skill", pinned, "SKILL_CACHE_MISS")
	w.run("project", "fetch", "release-notes")
	expect("once it is cached again", "explain_skill", pinned, "Drafts release notes")
	w.run("project", "deactivate", "release-notes", "--force")
	expect("once it is deactivated", "search_skills", notes, `"inactive":true`)
	w.run("project", "remove", "release-notes")
	expect("after remove", "registry_search", notes, `"count":0`)
}

func TestHTTPLetsInOnlyThisMachineWithTheToken(t *testing.T) {
	w := newWorld(t)
	url := w.listen("--token", "sesame")
	const ping = `{"jsonrpc": "2.0", "id": 7, "method": "ping"}`
	for _, c := range []struct {
		header, value, body string
		status              int
		want                string
	}{
		{"Authorization", "", ping, 401, "token"},
		{"Authorization", "Bearer sesam", ping, 401, "token"},
		{"Host", "rebound.example.com", ping, 403, "Host"},
		{"Origin", "https://example.com", ping, 403, "Origin"},
		{"Origin", "null", ping, 403, "Origin"},
		{"Content-Type", "text/plain", ping, 415, "Content-Type"},
		{"Mcp-Protocol-Version", "1999-01-01", ping, 400, "unsupported"},
		{"Accept", "*/*", `{"id": `, 400, "-32700"},
		{"Accept", "*/*", `{"id": 8, "params": "` + strings.Repeat("x", 5<<20) + `"}`, 413, `"id":8`},
		{"Accept", "*/*", `{"jsonrpc": "2.0", "method": "notifications/initialized"}`, 202, ""},
		{"Origin", "http://localhost:3000", ping, 200, `"id":7,"result"`},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(c.body))
		w.check(err)
		request.Header = http.Header{"Authorization": {"Bearer sesame"}, "Content-Type": {"application/json"}}
		request.Header.Set(c.header, c.value)
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		w.check(err)
		body, err := io.ReadAll(response.Body)
		w.check(errors.Join(err, response.Body.Close()))
		if response.StatusCode != c.status || !strings.Contains(string(body), c.want) || response.Header.Get("Mcp-Session-Id") != "" {
			t.Errorf("with %s: %s, the answer is %s %s", c.header, c.value, response.Status, body)
		}
	}
}

func TestAnOversizedMessageFailsAlone(t *testing.T) {
	w := newWorld(t)
	padded := func(id, size int) string {
		start := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"`, id)
		return start + strings.Repeat(" ", size-len(start)-1) + "}\r\n"
	}
	cmd := w.command("project", "mcp", "serve")
	cmd.Stdin = strings.NewReader(padded(1, 4<<20) + padded(2, 4<<20+1) + padded(3, 100))
	out, err := cmd.Output()
	w.check(err)
	lines := strings.Split(string(out), "\n")
	if len(lines) != 4 || !strings.Contains(lines[0], `"id":1,"result"`) || !strings.Contains(lines[1], `"id":2,"error"`) || !strings.Contains(lines[2], `"id":3,"result"`) {
		t.Errorf("the answers are\n%s", out)
	}
}

func TestNoCommandPaysForLibrariesThatItDoesNotUse(t *testing.T) {
	if !strings.HasPrefix(runtime.Version(), "go1.26") {
		t.Skip("package quickstart does nothing with this Go")
	}
	cmd := newWorld(t).command("project", "version")
	cmd.Env = append(cmd.Env, "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(trace), "init github.com/") || strings.Contains(string(trace), "santhosh-tekuri") || strings.Contains(string(trace), "govalidator") {
		t.Errorf("%v; the packages that were initialised are\n%s", err, trace)
	}
}
