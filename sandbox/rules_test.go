package sandbox_test

import (
	"fmt"
	"testing"

	"github.com/skillmoor/skillmoor/sandbox"
)

func Example() {
	rules, err := sandbox.New(sandbox.Setting{
		Project: "/srv/project",
		Grants:  []sandbox.Grant{{Permissions: sandbox.Permissions{Read: []string{"src/**"}}, By: "the skill", Declared: true}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(rules.Read("src/main.go").Rule)
	fmt.Println(rules.Read("src/.env").Rule)
	// Output:
	// read:src/**, by the skill
	// always denied: .env may hold secrets
}

func TestEveryCommandInALineIsJudged(t *testing.T) {
	rules, err := sandbox.New(sandbox.Setting{Project: "/srv/project", Skills: []string{"/srv/project/.agents/skills/a"}, Grants: []sandbox.Grant{
		{Declared: true, Permissions: sandbox.Permissions{
			Read: []string{"src"}, Write: []string{"out/**"}, Shell: []string{"python3 scripts/*", "echo *", "wc", "rm *", "curl *", "git *", "sh *", "find *", "make test"},
		}},
		{Permissions: sandbox.Permissions{Shell: []string{"git status"}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for want, lines := range map[bool][]string{
		true: {
			`python3 scripts/a.py --flag "$(echo x)"`, `python3 "$SKILL_DIR/scripts/a.py"`, `/usr/bin/python3 ./scripts/a.py`, `git status`, `rm -f out/a`,
			`echo a | wc -l > out/n 2>&1 && (make test; wc < src/a 2>/dev/null)`, `bash -c 'sh -ec "echo a"'`, `LANG=C env N=1 timeout 5 make test`,
			"wc <<E\n$(echo a)\nE", `if make test; then echo $HOME; fi`,
		},
		false: {
			``, `id`, `make test install`, `python3 other.py`, `python3 scripts/../other.py`, `python3 -c scripts/a.py`, `./wc`, `"$SKILL_DIR"/wc`, `python3 $X`,
			`echo a; id`, `echo a | id`, `echo $(id)`, "echo `id`", `wc <(id)`, `echo "${X:-$(id)}"`, "wc <<E\n$(id)\nE", `X=$(id) echo`, `echo a & id`,
			`sh -c id`, `sh -c "$X"`, `echo id | sh`, `sh -s`, `sh /dev/stdin`, `bash -c -- id`, `env -S id`, `eval echo`, `$X`, `f() { id; }`, `echo 'a`,
			`git push`, `curl x`, `c\url x`, `/usr/bin/curl x`, `env curl x`, `{curl,x}`, `$'\x63url' x`, `rm -rf out`, `rm out -fR`, `rm --recursive out`, `rm $X`, `find . -exec id ;`,
			`echo a > src/a`, `echo a >> out/.env`, `wc < README.md`, `echo a > $X`, `echo a >& src/a`, `echo > /dev/tcp/a/1`, `cd src && echo > out/a`,
			`PATH=out wc`, `env LD_PRELOAD=out/a wc`, `export PATH=out; wc`, `echo $((X))`,
		},
	} {
		for _, line := range lines {
			if verdict := rules.Shell(line); verdict.Allowed != want {
				t.Errorf("%s: %+v", line, verdict)
			}
		}
	}
}
