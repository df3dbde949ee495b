package compare

import (
	"testing"

	"github.com/Masterminds/semver/v3"
)

func TestStepsCountFromTheSecondNumberBelowOne(t *testing.T) {
	for from, want := range map[string][3]string{"1.2.3": {"1.2.4", "1.3.0", "2.0.0"}, "0.2.3": {"0.2.4", "0.2.4", "0.3.0"}} {
		for i, bump := range []Bump{Patch, Minor, Major} {
			if got := bump.Next(semver.MustParse(from)); got.String() != want[i] {
				t.Errorf("a %s step from %s is %s, want %s", bump, from, &got, want[i])
			}
		}
	}
}
