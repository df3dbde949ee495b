package asjson

import (
	"fmt"
	"strings"
	"testing"
)

func TestFileKeepsWhatWasWritten(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	merges := "a0: &a0 {x: 1}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
		merges += fmt.Sprintf("a%d: &a%d {<<: [*a%d, *a%[3]d]}\n", i, i, i-1)
	}
	for _, c := range []struct{ name, content, want string }{
		{"a.yaml", "z: 2026-01-02\nb: 010\nc: 1.10\nd: 'true'\ne: yes\nf: ~\ng: 0x1F\nh: 1_000", `{"z":"2026-01-02","b":10,"c":1.1,"d":"true","e":"yes","f":null,"g":31,"h":"1_000"}`},
		{"a.YML", "\uFEFFbase: &b {x: 1, y: 2}\r\nown: {<<: *b, y: 3}\r\n", `{"base":{"x":1,"y":2},"own":{"y":3,"x":1}}`},
		{"a.yaml", "a: 1\n---\n- b\n", `[{"a":1},["b"]]`},
		{"a.yaml", "a: 1\na: 2", "line 2: the key a is given twice"},
		{"a.yaml", "a: &a [*a]", "expands past the limit"},
		{"a.yaml", bomb, "expands past the limit"},
		{"a.yaml", merges, "line "},
		{"a.toml", "day = 2026-01-02\nat = 07:30:00\nn = inf\n[[t]]\nwhen = 2026-01-02T03:04:05Z", `{"at":"07:30:00","day":"2026-01-02","n":"+Inf","t":[{"when":"2026-01-02T03:04:05Z"}]}`},
		{"a.toml", "a = 1\nb = ", "line 2"},
		{"a.json", "\uFEFF{\"b\": 12345678901234567890, // why\n \"a\": [1,],}", `{"b":12345678901234567890,"a":[1]}`},
		{"a.json", "{", "line 2"},
		{"a.json", "/* \" */" + strings.Repeat("[", 4e6), "deeper than the limit"},
		{"a.toml", "s = '''\\''''' # \"\na = " + strings.Repeat("[", 4e6), "line 2: this nests deeper"},
		{"a.toml", strings.Repeat("a.", 5000) + "a = 1", "deeper than the limit"},
		{"a.toml", "a = \"\\\"" + strings.Repeat("[.", 70) + "\" # " + strings.Repeat("{", 70), `{"a":"\"` + strings.Repeat("[.", 70) + `"}`},
	} {
		got, err := File(c.name, []byte(c.content))
		if string(got) != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with %.60q is %.200s, %v; want %s", c.name, c.content, got, err, c.want)
		}
	}
}
