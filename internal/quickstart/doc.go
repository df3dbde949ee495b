// Package quickstart keeps every command from paying for a validator that none uses.
//
// mcp-go's server links a JSON Schema library, for checks that are off unless asked for.
// That library compiles five meta-schemas as the program starts, which takes longer than
// all the rest of a short command. Importing this package marks its initialiser as done.
//
// That rests on one word of the runtime's bookkeeping, so it is built only for the Go
// releases that it was checked against. With any other, skillmoor just starts more slowly.
// A program that imports this must never turn on mcp-go's schema validation.
package quickstart
