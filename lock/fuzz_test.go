package lock

import (
	"bytes"
	"os"
	"reflect"
	"testing"
)

func FuzzRef(f *testing.F) {
	for _, seed := range []string{"p:a@^1.2", "a", "p:./saw", "p:packages/@team/lint@>=1, <3", "p:skills/a@b/", "p:."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseRef(text)
		if err != nil {
			return
		}
		if again, err := ParseRef(ref.String()); again != ref || ref.IsPath() && !validPath(ref.Path()) {
			t.Errorf("%q is %#v, which reads back as %#v (%v)", text, ref, again, err)
		}
	})
}

func FuzzLock(f *testing.F) {
	example, err := os.ReadFile("../skills.lock.example")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add([]byte("version = 1\n<<<<<<< a\n[skills.a]\npath = 'a'\n=======\n[skills.b]\npath = 'b'\n>>>>>>> b\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, _, err := Merge(data, &Manifest{})
		if err != nil {
			return
		}
		if again, err := Parse(l.Bytes()); err != nil || !bytes.Equal(again.Bytes(), l.Bytes()) {
			t.Errorf("%q does not read back: %v", l.Bytes(), err)
		}
	})
}

// An edit is refused, or changes that one skill and nothing else.
func FuzzManifestEdit(f *testing.F) {
	for _, seed := range []string{
		"", "[skills]\na = 'p:a' # why\n", "[skills.a]\nref = 'p:a'\nagents = [\n'codex',\n]\n[policy]\nallow_licenses = ['MIT']",
		"[skills]\r\na.ref = 'p:a'\r\nb = { path = 'b', grant = { network = ['x'] } }\r\n", "[install]\nagents = []\n[skills]\n'a' = { ref = 'p:a', branch = '''\n[x]''' }",
	} {
		f.Add(provider+seed, "a", true)
		f.Add(provider+seed, "é.b", false)
	}
	f.Fuzz(func(t *testing.T, text, key string, remove bool) {
		m, err := ParseManifest([]byte(text), "/project")
		if err != nil || !ValidKey(key) {
			return
		}
		request := Request{Path: "team/new"}
		edited, err := m.Edit(func(m *Manifest) {
			if m.Skills[key] = request; remove {
				delete(m.Skills, key)
			}
		})
		if err != nil {
			return
		}
		again, err := ParseManifest(edited.Bytes(), "/project")
		if err != nil {
			t.Fatalf("%q does not parse: %v", edited.Bytes(), err)
		}
		if got, has := again.Skills[key]; has == remove || has && !reflect.DeepEqual(got, request) {
			t.Errorf("%q has %+v", edited.Bytes(), got)
		}
		delete(again.Skills, key)
		delete(m.Skills, key)
		if !reflect.DeepEqual(again.Skills, m.Skills) || !reflect.DeepEqual(again.Providers, m.Providers) || !reflect.DeepEqual(again.Policy.Lists(), m.Policy.Lists()) {
			t.Errorf("more than %s changed in %q", key, edited.Bytes())
		}
	})
}
