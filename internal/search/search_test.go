package search

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillmoor/skillmoor/internal/store"
)

func TestMain(m *testing.M) {
	// The same cases on every run; -rapid.seed gives others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type sample struct{ name, description, body string }

var samples = []sample{
	{"pdf", "Fills forms in PDF files, and extracts their tables.", ""},
	{"pdf-tools", "Merges PDF files. PDF pages can be rotated, and PDF files split.", ""},
	{"xlsx", "Builds spreadsheets with charts. Not for PDF files or invoices.", ""},
	{"invoicing", "Sends invoices to customers.", ""},
	{"code-review", "Reviews a change for security faults.", ""},
	{"kubernetes", "Deploys containers to a cluster.", "# Rollback\nUndo a release.\n```\n# helm is no heading\n```"},
	{"cafe", "Rédige le menu du café, avec ses crèmes brûlées.", ""},
	{"shuju", "用于数据分析和图表。", ""},
	{"juzi", "分数与根据。", ""},
	{"otchet", "Составляет финансовые отчёты.", ""},
	{"cpp", "Checks C++ templates.", "Works with DeepStream and AIQ."},
	{"c-lint", "Checks C macros.", ""},
	{"how-to", "Explains.", ""},
	{"c", "A language.", ""},
	{"excellence", "Raises the bar.", ""},
	{"workbooks", "Edits Excel files.", ""},
}

func entriesOf(samples []sample, reads *atomic.Int64) (c Contents) {
	for _, s := range samples {
		c.Entries = append(c.Entries, Entry{Location: Location{Path: s.name}, Stamp: fmt.Sprint(s), Read: func() (*Document, error) {
			reads.Add(1)
			return &Document{Card: Card{Name: s.name, Description: s.description}, body: s.body}, nil
		}})
	}
	return c
}

func indexOf(t *testing.T, dir string, samples []sample) []*Index {
	t.Helper()
	x, err := Update(t.Context(), store.At(dir), "test", nil, entriesOf(samples, new(atomic.Int64)))
	if err != nil {
		t.Fatal(err)
	}
	return []*Index{x}
}

func TestTheRightSkillComesFirstWithItsEvidence(t *testing.T) {
	indexes := indexOf(t, t.TempDir(), samples)
	for _, c := range []struct{ query, name, evidence string }{
		{"PDF", "pdf", "name: pdf"},
		{"filling a form", "pdf", "description: filling, form"},
		{"invoice", "invoicing", "name: invoice"},
		{"rollback", "kubernetes", "headings: rollback"},
		{"helm", "kubernetes", "body: helm"},
		{"kuberentes", "kubernetes", "name: kubernetes (for kuberentes)"},
		{"kube", "kubernetes", "name: kubernetes (for kube)"},
		{"pfd", "pdf", "name: pdf (for pfd)"},
		{"codereview", "code-review", "name: "},
		{"creme brulee", "cafe", "description: creme, brulee"},
		{"CAFE\u0301", "cafe", "name: cafe"},
		{"relis ce changement pour la sécurité", "code-review", "name: review (for relis)"},
		{"déployer des conteneurs", "kubernetes", "container (for conteneurs)"},
		{"facture", "invoicing", "name: invoice (for facture)"},
		{"我想做数据分析", "shuju", "description: 数据, 据分, 分析"},
		{"отчет", "otchet", "description: отчет"},
		{"c++", "cpp", "description: c++"},
		{"excel", "workbooks", "description: excel"},
		{"deep stream", "cpp", "body: deep, stream"},
		{"AI-Q", "cpp", "body: aiq"},
		{"how to", "how-to", "name: the whole query"},
	} {
		hits, _, err := Search(indexes, c.query, Filter{}, 5)
		if err != nil || len(hits) == 0 || hits[0].Name != c.name || !strings.Contains(strings.Join(hits[0].Reasons, "; "), c.evidence) {
			t.Errorf("%q finds %+v, %v; want %s first, with %q", c.query, hits, err, c.name, c.evidence)
		}
	}
	for query, want := range map[string]int{"数据": 1, "zzzzzz": 0, "the of !!!": 0} {
		if hits, _, _ := Search(indexes, query, Filter{}, 5); len(hits) != want {
			t.Errorf("%q finds %+v; want %d", query, hits, want)
		}
	}
}

func TestASkillIsNotRecommendedForWhatItDisclaims(t *testing.T) {
	advice, err := Recommend(indexOf(t, t.TempDir(), samples), "fill the PDF forms, then send the invoices", Filter{}, 3, 5)
	if err != nil {
		t.Fatal(err)
	}
	if advice.Primary[0].Name != "pdf" || len(advice.Complementary) != 1 || advice.Complementary[0].Name != "invoicing" ||
		!slices.Equal(advice.Complementary[0].Covers, []string{"send", "invoices"}) ||
		!slices.ContainsFunc(advice.Additional, func(h Hit) bool { return h.Name == "xlsx" }) {
		t.Errorf("the advice is %+v", advice)
	}
}

func TestIntentIsGivenOnlyWhereItIsClear(t *testing.T) {
	for task, want := range map[string]Intent{
		"fix the failing test": "diagnose", "write tests for the parser": "test", "add a login page": "implement",
		"plan the migration": "plan", "review this pull request": "review", "corrige ce bogue": "diagnose",
		"planifier la feuille de route": "plan", "écris des tests unitaires": "test", "relis mon code": "review",
		"why is my login test failing": "diagnose", "tide tables": "", "a PDF document": "", "review, test and deploy": "",
	} {
		if got := parse(task).intent(); got != want {
			t.Errorf("the intent of %q is %q, want %q", task, got, want)
		}
	}
}

func TestAnUpdateReadsOnlyWhatChangedAndEqualsAFreshIndex(t *testing.T) {
	dir := t.TempDir()
	words := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields("tide table harbor chart boat sail wind")), 1, 6), func(w []string) string { return strings.Join(w, " ") })
	one := rapid.Custom(func(t *rapid.T) sample {
		return sample{fmt.Sprint("s", rapid.IntRange(0, 200).Draw(t, "n")), words.Draw(t, "description"), words.Draw(t, "body")}
	})
	rapid.Check(t, func(rt *rapid.T) {
		name := func(s sample) string { return s.name }
		before := rapid.SliceOfNDistinct(one, 0, 90, name).Draw(rt, "before")
		after := rapid.SliceOfNDistinct(one, 0, 90, name).Draw(rt, "added")
		changed := int64(0)
		for _, s := range after {
			if !slices.Contains(before, s) {
				changed++
			}
		}
		for _, s := range before[len(before)/3:] {
			if !slices.ContainsFunc(after, func(other sample) bool { return other.name == s.name }) {
				after = append(after, s)
			}
		}
		var reads atomic.Int64
		updated, err := Update(t.Context(), store.At(dir), "test", indexOf(t, dir, before)[0], entriesOf(after, &reads))
		if err != nil || reads.Load() != changed {
			rt.Fatalf("it read %d of %d changed skills: %v", reads.Load(), changed, err)
		}
		query := words.Draw(rt, "query")
		got, _, gotErr := Search([]*Index{updated}, query, Filter{}, 20)
		want, _, wantErr := Search(indexOf(t, dir, after), query, Filter{}, 20)
		if !reflect.DeepEqual(got, want) || gotErr != nil || wantErr != nil {
			rt.Fatalf("got %v, %v; want %v, %v", got, gotErr, want, wantErr)
		}
	})
}

func TestADamagedIndexNeverGivesAnotherAnswer(t *testing.T) {
	dir := t.TempDir()
	const query = "fill pdf forms on kuberentes"
	want, _, _ := Search(indexOf(t, dir, samples), query, Filter{}, 5)
	files, _ := filepath.Glob(filepath.Join(dir, "v1", "indexes", "*"))
	sound, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	noticed := 0
	for at := len(sound) - 1; at >= 0; at -= 7 {
		damaged := slices.Clone(sound)
		damaged[at] ^= 1 << (at % 8)
		if err := os.WriteFile(files[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		var got []Hit
		err := store.ErrDamaged
		if x := Open(store.At(dir), "test"); x != nil {
			got, _, err = Search([]*Index{x}, query, Filter{}, 5)
		}
		if errors.Is(err, store.ErrDamaged) {
			noticed++
		} else if !reflect.DeepEqual(got, want) {
			t.Fatalf("with byte %d flipped the answer is %v, %v", at, got, err)
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}
