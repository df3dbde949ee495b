// Command skillmoor pins, installs and verifies agent skills from git repositories.
//
// This package takes flags in and puts text or JSON out. The decisions are in internal/project.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/skillmoor/skillmoor/internal/quickstart"
	"github.com/skillmoor/skillmoor/internal/quickstart/skip"
	"github.com/skillmoor/skillmoor/sandbox"
)

func main() {
	sandbox.Main()
	quickstart.PutOff = skip.Run

	// Untouched, this takes no memory. It puts off the first collection, which a short
	// command then never needs.
	ballast := make([]byte, 12<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal asks for a clean stop; a second one kills
	status := run(ctx, os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
