// Package skip keeps some libraries' initialisers from running as the program starts.
//
// Run runs those in tasks.go, which only package quickstart's callers need. That of mcp-go's
// JSON Schema library never runs, so a program that imports this must leave mcp-go's validation off.
//
// It rests on the runtime's bookkeeping, so it is built only for the Go releases that it was
// checked against. With any other, skillmoor just starts more slowly.
package skip
