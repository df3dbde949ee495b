//go:build gc && !go1.27

package quickstart

import _ "unsafe" // for go:linkname

// state is the first word of runtime.initTask, which the linker makes for each package.
//
//go:linkname state github.com/santhosh-tekuri/jsonschema/v6..inittask
var state uint32

// Go initialises packages in the order of their paths, each once its imports are done.
// This one has none, and so comes before the library, which waits for regexp.
func init() {
	const done = 2
	state = done
}
