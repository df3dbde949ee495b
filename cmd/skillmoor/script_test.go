package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/internal/store"
)

var update = flag.Bool("update", false, "rewrite the expected files from the real output")

// TestMain puts skillmoor on PATH, so that every test runs it as a process of its own.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"skillmoor": main})
}

// isolated returns the environment of a user whose home is in dir.
func isolated(dir string) []string {
	return append(fixtures.GitEnv(),
		"HOME="+filepath.Join(dir, "home"), "SKILLMOOR_CACHE_DIR="+filepath.Join(dir, "cache"),
		"GORACE=atexit_sleep_ms=0", "GOMAXPROCS=8") // some races show only with many threads
}

// TestScripts runs each file of testdata/script. A script starts in $WORK/project. What is
// published from $WORK/NAME is served at $GIT/NAME, and at $OTHER/NAME by a second server.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scripts("testdata/script"))
}

func scripts(dir string, vars ...string) testscript.Params {
	return testscript.Params{
		Dir: dir, UpdateScripts: *update,
		Condition: func(name string) (bool, error) {
			if name != "sandbox" {
				return false, errors.ErrUnsupported
			}
			return canConfine(), nil
		},
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{"GIT", "OTHER"} {
				server, err := fixtures.Serve(env.WorkDir, fixtures.Settings{Filters: true})
				if err != nil {
					return err
				}
				env.Defer(server.Close)
				env.Values[name] = server
				env.Vars = append(env.Vars, name+"="+server.URL, name+"_HOST="+strings.TrimPrefix(server.URL, "http://"), name+"_TLS="+server.SecureURL)
				if err := os.WriteFile(filepath.Join(env.WorkDir, "ca.pem"), server.Certificate, 0o644); err != nil {
					return err
				}
			}
			env.Vars, env.Cd = slices.Concat(env.Vars, isolated(env.WorkDir), vars), filepath.Join(env.WorkDir, "project")
			return errors.Join(os.MkdirAll(env.Cd, 0o755), os.MkdirAll(filepath.Join(env.WorkDir, "home"), 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "publish": publish, "examples": examples, "skill": writeSkill, "server": configure, "requests": requests,
			"snapshot": snapshot, "unchanged": unchanged, "replace": replace, "append": appendLine, "damage": damage, "locked": locked,
			"release": release, "rpc": rpc, "tool": tool, "keys": keys, "large": large, "repack": repack, "vercelhash": vercelHash, "doc": runExample,
		},
	}
}

// canConfine reports whether this machine has what run needs. The project's own CI must.
var canConfine = sync.OnceValue(func() bool {
	cmd := exec.Command("skillmoor", "doctor")
	cmd.Dir, cmd.Env = os.TempDir(), []string{"SKILLMOOR_CACHE_DIR=" + os.DevNull, "GORACE=atexit_sleep_ms=0"}
	out, _ := cmd.Output()
	return regexp.MustCompile(`(?m)^ok +sandbox`).Match(out) || os.Getenv("SKILLMOOR_MUST_CONFINE") != ""
})

// exits STATUS ARGS... runs skillmoor, which must exit with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("skillmoor", args[1:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func inWork(ts *testscript.TestScript, name string) string {
	return filepath.Join(ts.Getenv("WORK"), name)
}

// publish NAME [TAG...] commits $WORK/NAME, and sets $REV to the commit.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	revision, err := fixtures.Commit(inWork(ts, args[0]), args[1:]...)
	ts.Check(err)
	ts.Setenv("REV", revision)
}

// examples publishes the example providers.
func examples(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(fixtures.Providers(ts.Getenv("WORK")))
}

// skill DIR [BODY] writes a plain skill in $WORK/DIR.
func writeSkill(ts *testscript.TestScript, _ bool, args []string) {
	name := filepath.Base(args[0])
	content := fmt.Sprintf("---\nname: %s\ndescription: About %s.\n---\n\n%s\n", name, name, strings.Join(args[1:], " "))
	ts.Check(fixtures.WriteFile(inWork(ts, args[0]+"/SKILL.md"), []byte(content), false))
}

// release REPO NAME VERSION [LINE...] publishes a version of a skill under its own tag.
// The lines, which may hold Go's escapes, are its skill.toml.
func release(ts *testscript.TestScript, _ bool, args []string) {
	repo, name, version := args[0], args[1], args[2]
	writeSkill(ts, false, []string{repo + "/" + name, "Version", version})
	manifest := unescape(ts, strings.Join(args[3:], `\n`)) + "\n"
	ts.Check(os.WriteFile(inWork(ts, repo+"/"+name+"/skill.toml"), []byte(manifest), 0o644))
	publish(ts, false, []string{repo, name + "-v" + version})
}

// server SETTING... makes $GIT behave so. With none, it is git with its default settings.
func configure(ts *testscript.TestScript, _ bool, args []string) {
	settings := fixtures.Settings{Filters: slices.Contains(args, "filters"), OldProtocol: slices.Contains(args, "v0")}
	for _, arg := range args {
		if fault, times, ok := strings.Cut(arg, "="); ok {
			n, err := strconv.Atoi(times)
			ts.Check(err)
			settings.Intercept = misbehave(fault, n, ts.Getenv("OTHER"))
		} else if arg == "lfs" {
			settings.Intercept = serveLFS(inWork(ts, "lfs"))
		}
	}
	ts.Value("GIT").(*fixtures.Server).Set(settings)
}

// misbehave answers the first n requests with a fault: an HTTP status, or one named below.
func misbehave(fault string, n int, other string) func(http.ResponseWriter, *http.Request, http.Handler) {
	var count atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		user, password, _ := r.BasicAuth()
		switch status, _ := strconv.Atoi(fault); {
		case fault == "truncate" && r.Method == http.MethodGet, count.Add(1) > int64(n), fault == "login" && user != "" && password == "hunter2":
			git.ServeHTTP(w, r)
		case fault == "truncate":
			whole := httptest.NewRecorder()
			git.ServeHTTP(whole, r)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()*2/3])
		case fault == "stall":
			<-r.Context().Done()
		case fault == "redirect":
			http.Redirect(w, r, other+r.URL.RequestURI(), http.StatusMovedPermanently)
		case fault == "login":
			w.WriteHeader(http.StatusUnauthorized)
		case fault == "page":
			_, _ = fmt.Fprint(w, "<html>Sign in</html>")
		default:
			w.WriteHeader(status)
		}
	}
}

// requests [OTHER] prints what a server received since this was last called.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Stdout()
	all := ts.Value(append(args, "GIT")[0]).(*fixtures.Server).Requests()
	if len(all) > 1 && strings.Contains(all[0].Body, "ls-refs") && all[1].Body == "" { // these two are sent together
		all[0], all[1] = all[1], all[0]
	}
	for _, r := range all {
		words := regexp.MustCompile(`ls-refs|deepen 1|filter \S+|have`).FindAllString(r.Body, -1)
		if wants := strings.Count(r.Body, "want "); wants > 0 {
			words = append(words, fmt.Sprintf("wants=%d", wants))
		}
		if r.Header.Get("Authorization") != "" {
			words = append(words, "authorized")
		}
		_, _ = fmt.Fprintln(out, strings.Join(append([]string{r.Path}, words...), " "))
	}
}

// describeTree gives a line for everything in dir but .git: its path, mode and content.
func describeTree(dir string) (string, error) {
	var lines strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path) // a folder has none
		fmt.Fprintln(&lines, strings.TrimPrefix(path, dir), info.Mode().Type(), store.IsExecutable(info.Mode()), store.DigestOf(data))
		return nil
	})
	return lines.String(), err
}

// snapshot [DIR] notes all that is in a folder, for unchanged.
func snapshot(ts *testscript.TestScript, _ bool, args []string) {
	tree, err := describeTree(ts.MkAbs(append(args, ".")[0]))
	ts.Check(err)
	ts.Setenv("SNAPSHOT", tree)
}

// unchanged [DIR] checks that a folder is just like the last snapshot.
func unchanged(ts *testscript.TestScript, negated bool, args []string) {
	tree, err := describeTree(ts.MkAbs(append(args, ".")[0]))
	ts.Check(err)
	if before := ts.Getenv("SNAPSHOT"); (tree == before) == negated {
		ts.Fatalf("the folder was\n%s\nand is\n%s", before, tree)
	}
}

// replace FILE PATTERN TEXT edits a file, in which the pattern must occur. TEXT may hold Go's escapes.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	pattern, content := regexp.MustCompile("(?m)"+args[1]), ts.ReadFile(args[0])
	if !pattern.MatchString(content) {
		ts.Fatalf("%s does not match %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(pattern.ReplaceAllString(content, unescape(ts, args[2]))), 0o644))
}

// append FILE TEXT adds a line to a file, which need not exist. Both may hold Go's escapes.
func appendLine(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(unescape(ts, args[0]))
	content, _ := os.ReadFile(path)
	ts.Check(fixtures.WriteFile(path, append(content, unescape(ts, args[1])+"\n"...), false))
}

func unescape(ts *testscript.TestScript, s string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(s, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}

// damage start|middle|end|half changes one byte of every file in the cache, or cuts each in half.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.Getenv("SKILLMOOR_CACHE_DIR")
	ts.Check(store.Walk(dir, func(name string, _ fs.DirEntry) error {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if err != nil || len(data) == 0 {
			return err
		}
		if data[map[string]int{"middle": len(data) / 2, "end": len(data) - 1}[args[0]]] ^= 1; args[0] == "half" {
			data = data[:len(data)/2]
		}
		return errors.Join(os.Remove(path), os.WriteFile(path, data, 0o644))
	}))
}

// locked NAME KEY prints one value of a lock entry, and sets $VALUE to it.
func locked(ts *testscript.TestScript, _ bool, args []string) {
	_, entry, _ := strings.Cut(ts.ReadFile("skills.lock"), "[skills."+args[0]+"]\n")
	entry, _, _ = strings.Cut(entry, "\n\n")
	m := regexp.MustCompile(`(?m)^` + args[1] + ` = "?(.*?)"?$`).FindStringSubmatch(entry)
	if m == nil {
		ts.Fatalf("the lock has no %s for %s", args[1], args[0])
	}
	ts.Setenv("VALUE", m[1])
	_, _ = fmt.Fprintln(ts.Stdout(), m[1])
}

// rpc METHOD [PARAMS] sends one request to a new MCP server.
func rpc(ts *testscript.TestScript, _ bool, args []string) {
	request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, args[0], append(args, "{}")[1])
	ts.Check(ts.Exec("sh", "-c", `printf '%s\n' "$0" | skillmoor mcp serve`, request))
}

// tool NAME ARGUMENTS calls one of its tools.
func tool(ts *testscript.TestScript, _ bool, args []string) {
	rpc(ts, false, []string{"tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, args[0], args[1])})
}
