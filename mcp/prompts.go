package mcp

import (
	"context"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// listPrompts offers the files of the locked prompt-packs.
func (s *Server) listPrompts(ctx context.Context) error {
	found, err := s.reader().Prompts(ctx)
	prompts := make([]server.ServerPrompt, len(found))
	for i, p := range found {
		meta := protocol.NewMetaFromMap(map[string]any{provenanceKey: p.Provenance})
		prompts[i].Prompt = protocol.Prompt{Name: p.Name, Description: p.Description, Meta: meta}
		for _, name := range p.Arguments {
			prompts[i].Prompt.Arguments = append(prompts[i].Prompt.Arguments, protocol.PromptArgument{Name: name})
		}
		prompts[i].Handler = func(_ context.Context, request protocol.GetPromptRequest) (*protocol.GetPromptResult, error) {
			message := protocol.NewPromptMessage(protocol.RoleUser, protocol.NewTextContent(p.Fill(request.Params.Arguments)))
			return protocol.NewGetPromptResult(p.Description, []protocol.PromptMessage{message}), nil
		}
	}
	s.core.SetPrompts(prompts...)
	return err
}
