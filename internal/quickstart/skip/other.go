//go:build !gc || go1.27

package skip

// Run has nothing to do.
func Run() {}
