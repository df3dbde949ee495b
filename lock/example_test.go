package lock_test

import (
	"fmt"
	"log"

	"github.com/skillmoor/skillmoor/lock"
)

func ExampleManifest_Edit() {
	m, err := lock.ParseManifest([]byte(`[providers]
core = "https://git.example.com/skills"

[skills]
review = "core:review" # everyone uses this
`), ".")
	if err != nil {
		log.Fatal(err)
	}
	m, err = m.Edit(func(m *lock.Manifest) {
		m.Skills["charts"] = lock.Request{Ref: lock.Ref{Provider: "core", Skill: "charts", Range: "^2"}}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%v\n", m.Bytes(), new(lock.Lock).Check(m))
	// Output:
	// [providers]
	// core = "https://git.example.com/skills"
	//
	// [skills]
	// charts = "core:charts@^2"
	// review = "core:review" # everyone uses this
	//
	// skills.lock does not match skills.toml
	//   charts is not locked
	//   review is not locked
}
