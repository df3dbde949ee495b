package project

import (
	"bytes"
	"context"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/mcpconfig"
	"github.com/skillmoor/skillmoor/internal/source"
)

// ClientEntry is how an MCP client is told of skillmoor's server.
type ClientEntry struct {
	Client string          `json:"client"`
	File   string          `json:"file"`
	Entry  mcpconfig.Entry `json:"entry"`
	// Snippet is the file as it would be with nothing else in it.
	Snippet string `json:"snippet"`
	Merged  bool   `json:"merged"`
	Changed bool   `json:"changed"`
	DryRun  bool   `json:"dry_run,omitempty"`
}

// ConfigureClient returns a client's entry and, if asked to write, merges it into the client's file.
func (p *Project) ConfigureClient(ctx context.Context, name string, write, dryRun bool) (*ClientEntry, error) {
	client, err := mcpconfig.Find(name)
	if err != nil {
		return nil, err
	}
	snippet, _, err := client.Merge(nil)
	result := &ClientEntry{Client: client.Names[0], File: client.File, Entry: client.Entry(), Snippet: string(snippet), Merged: write, DryRun: dryRun}
	if err != nil || !write {
		return result, err
	}
	if err := p.open(ctx, access{write: !dryRun, optional: true}); err != nil {
		return nil, err
	}
	if p.onDisk[client.File], err = p.readFile(client.File); err != nil {
		return nil, err
	}
	merged, former, err := client.Merge(p.onDisk[client.File])
	if err != nil {
		return nil, err
	}
	if former != nil {
		p.warn(fault.Warn("entry-replaced", "the entry in %s ran %s", client.File, source.RedactURLs(strings.Join(former, " "))))
	}
	if result.Changed = !bytes.Equal(merged, p.onDisk[client.File]); dryRun {
		return result, nil
	}
	var t transaction
	return result, t.finish(p.writeProjectFile(&t, client.File, merged, precious))
}
