//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"fmt"
	"runtime"
)

// Main has nothing to do here.
func Main() {}

// Cell cannot be made on this platform.
type Cell struct{}

// Open returns a Cell that refuses to run anything.
func Open(Streams) *Cell { return &Cell{} }

// Close does nothing.
func (*Cell) Close() {}

// Run refuses.
func (*Cell) Run(*Rules, Command) (status int, err error) {
	return 0, fmt.Errorf("%w on %s/%s: only Linux on amd64 or arm64 can", ErrUnenforceable, runtime.GOOS, runtime.GOARCH)
}

// Probe says why nothing can be enforced.
func Probe() (string, error) {
	_, err := new(Cell).Run(nil, Command{})
	return "", err
}
