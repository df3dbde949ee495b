//go:build gc && !go1.27

package skip

import "unsafe"

// task is runtime.initTask, which the linker makes for each package. The addresses of its functions follow it.
type task struct{ state, functions uint32 }

const waiting, done = 0, 2

//go:linkname validator github.com/santhosh-tekuri/jsonschema/v6..inittask
var validator task

var skipped [len(tasks)]bool

// Go initialises packages in the order of their paths, each once its imports are done. This
// one has none, and so comes before any that waits for the standard library.
func init() {
	validator.state = done
	for i, t := range tasks {
		skipped[i], t.state = t.state == waiting, done
	}
}

// Run runs the initialisers that were skipped, each after those of its imports. Call it once.
//
//go:nocheckptr
func Run() {
	for i, t := range tasks {
		for n := uintptr(0); skipped[i] && n < uintptr(t.functions); n++ {
			// A func value points to its code's address.
			slot := unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t)+n*unsafe.Sizeof(n))
			(*(*func())(unsafe.Pointer(&slot)))()
		}
	}
}
