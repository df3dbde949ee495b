// Package quickstart lets a program put off the initialisers of libraries that few of its commands use.
//
// Those of sigstore-go, with all that it links, take longer than the rest of a short command.
// Package skip puts them off. Whatever uses sigstore-go, go-spdx or cyclonedx-go calls Resume first.
package quickstart

import "sync"

// PutOff runs what was put off. A program that imports package skip sets it, as it starts.
var PutOff = func() {}

// Resume makes those libraries ready.
var Resume = sync.OnceFunc(func() { PutOff() })
