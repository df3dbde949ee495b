package registry_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillmoor/skillmoor/fixtures"
	"github.com/skillmoor/skillmoor/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ExampleDo() {
	dir := must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	must(0, fixtures.Providers(dir))

	r := must(registry.New(registry.Options{CacheDir: filepath.Join(dir, "cache")}))
	core := must(r.Open("core", filepath.Join(dir, "core")))
	catalog := must(registry.Do(context.Background(), func() (*registry.Catalog, error) {
		tip, _, err := core.Branch("")
		if err != nil {
			return nil, err
		}
		return tip.Catalog(".")
	}))
	for _, offer := range catalog.Offers {
		fmt.Println(offer.Name, offer.Path)
	}
	// Output:
	// graph-base skills/graph-base
	// graph-review skills/graph-review
	// release-notes skills/release-notes
}
