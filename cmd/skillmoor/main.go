// Command skillmoor pins, installs and verifies agent skills from git repositories.
//
// This package takes flags in and puts text or JSON out. The decisions are in internal/project.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal asks for a clean stop; a second one kills
	os.Exit(run(ctx, os.Args[1:]))
}
