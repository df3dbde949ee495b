// Package mcp serves a project's locked skills over the Model Context Protocol.
//
// It is handed a [Reader], which has no method that writes. The one writer is a separate
// [Proposer]. Skills are data here: none is run, and none becomes a tool.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/project"
)

// Reader answers one request.
type Reader interface {
	Search(ctx context.Context, q library.Query, limit int) (*library.Found, error)
	Recommend(ctx context.Context, q library.Query, primaries, others int) (*library.Recommended, error)
	Inventory(ctx context.Context, limit int) (*library.Inventory, error)
	Explain(ctx context.Context, name string) (*library.Explained, error)
	Capabilities(ctx context.Context) (*library.Capabilities, error)
	Record(ctx context.Context, ref string) (*library.Record, error)
	Agent(ctx context.Context, ref string) (*library.Record, error)
	Check(ctx context.Context, ref string, setting library.Setting) (*library.Checked, error)
	Resolve(ctx context.Context, ref string) (*project.Resolved, error)
	Diff(ctx context.Context, from, to string) (*project.Differences, error)
	Documents(ctx context.Context, kind, id string) (*library.Documents, error)
	Context(ctx context.Context, profession string) (*library.Context, error)
	Promotions(ctx context.Context, profession string, limit int) (*library.Promotions, error)

	Headings(ctx context.Context) ([]library.Heading, error)
	Shelf(ctx context.Context, after string, limit int) (shelf []library.Shelved, more bool, err error)
	Locate(ctx context.Context, uri string) (pkg *library.Served, path string, err error)
	Prompts(ctx context.Context) ([]library.Prompt, error)
	LockFile(ctx context.Context) ([]byte, error)

	Warnings() []fault.Warning
}

// Proposer pushes a lesson to a new branch of a provider.
type Proposer interface {
	Propose(ctx context.Context, proposal project.Proposal) (*project.Proposed, []fault.Warning, error)
}

// Server answers MCP messages of every revision from 2024-11-05 to 2026-07-28. It keeps no
// session, and is safe for concurrent use.
type Server struct {
	core    *server.MCPServer
	info    protocol.Implementation
	reader  func() Reader
	tools   map[string]*tool
	mutates bool
}

// maxMessage is the size limit of a message to the server.
const maxMessage = 4 << 20

const instructions = "Find a skill with recommend_skills or registry_search, check that it fits with registry_check_compatibility, " +
	"then read its uri. Record the ref and revision you used."

// New returns the server of the project in dir or, if that is empty, of the nearest one.
// It never uses the network. version is skillmoor's own.
func New(dir string, global bool, version string) *Server {
	shelves := library.New(library.Options{Version: version, Options: project.Options{Dir: dir, Global: global, Offline: true, RefsOnly: true}})
	s := &Server{info: protocol.Implementation{Name: "skillmoor", Version: version}, reader: func() Reader { return shelves.Reader() }, tools: map[string]*tool{}}
	const page = 1000
	s.core = server.NewMCPServer(s.info.Name, version,
		server.WithInstructions(instructions), server.WithPaginationLimit(page),
		server.WithToolCapabilities(false), server.WithResourceCapabilities(false, false), server.WithPromptCapabilities(false),
		server.WithExtensions(map[string]any{skillsExtension: map[string]bool{"directoryRead": true}}))
	s.add(s.readingTools()...)
	s.addResources()
	return s
}

// AllowMutations adds the one tool that writes, and uses the network. Call it before serving.
func (s *Server) AllowMutations(p Proposer) {
	s.mutates = true
	s.add(proposing(p))
}

func (s *Server) add(tools ...*tool) {
	for _, t := range tools {
		s.tools[t.Name] = t
		s.core.AddTool(t.Tool, t.handle)
	}
}

// request is what is needed of a message before mcp-go has it.
type request struct {
	ID     protocol.RequestId `json:"id"`
	Method protocol.MCPMethod `json:"method"`
	Params json.RawMessage    `json:"params"`
}

// revision returns the protocol revision that a request names, as it must from 2026-07-28 on.
func (r request) revision() string {
	var params struct {
		Meta *protocol.Meta `json:"_meta"`
	}
	_ = json.Unmarshal(r.Params, &params) // mcp-go says what is wrong with them
	return params.Meta.ProtocolVersion()
}

// Answer returns the response to one JSON-RPC message, or to a batch. It is nil if none is due.
func (s *Server) Answer(ctx context.Context, message []byte) []byte {
	var batch []json.RawMessage
	if !bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) || json.Unmarshal(message, &batch) != nil || len(batch) == 0 {
		return encode(s.answer(ctx, message))
	}
	const most = 100
	if len(batch) > most {
		return encode(refusal(protocol.RequestId{}, protocol.INVALID_REQUEST, "the batch has more than the limit of 100 messages"))
	}
	var responses [][]byte
	size := 0
	for _, part := range batch {
		var response []byte
		var r request
		if size <= maxMessage {
			response = encode(s.answer(ctx, part))
		} else if json.Unmarshal(part, &r) == nil && !r.ID.IsNil() {
			response = encode(failure{error: fault.New(fault.LimitExceeded, "the batch's answers are past the limit of 4 MiB; send this alone")}.response(r.ID))
		}
		if size += len(response); response != nil {
			responses = append(responses, bytes.TrimSpace(response))
		}
	}
	if responses == nil {
		return nil
	}
	return fmt.Appendf(nil, "[%s]\n", bytes.Join(responses, []byte(",")))
}

func (s *Server) answer(ctx context.Context, message []byte) (response protocol.JSONRPCMessage) {
	var r request
	if err := json.Unmarshal(message, &r); err != nil && json.Valid(message) {
		return refusal(r.ID, protocol.INVALID_REQUEST, "this is not a JSON-RPC request")
	}
	defer func() { // one request's failure is not the server's
		if cause := recover(); cause != nil {
			response = refusal(r.ID, protocol.INTERNAL_ERROR, fmt.Sprint("skillmoor failed: ", cause))
		}
	}()
	if err := s.follow(ctx, r.Method); err != nil && !r.ID.IsNil() {
		return failure{error: err}.response(r.ID)
	}
	// mcp-go has no way to add a method. Those that it does not find have passed its other checks.
	response = s.core.HandleMessage(ctx, message)
	if refused, ok := response.(protocol.JSONRPCError); ok && refused.Error.Code == protocol.METHOD_NOT_FOUND && extensionMethods[r.Method] != nil {
		return s.answerExtension(ctx, r)
	}
	return response
}

// follow brings up to date the list that mcp-go is about to answer a method from.
func (s *Server) follow(ctx context.Context, method protocol.MCPMethod) error {
	switch method {
	case protocol.MethodResourcesList:
		return s.listResources(ctx)
	case protocol.MethodPromptsList, protocol.MethodPromptsGet:
		return s.listPrompts(ctx)
	default:
		return nil
	}
}

func encode(response protocol.JSONRPCMessage) []byte {
	if response == nil {
		return nil
	}
	outcome := takeEnvelope(response)
	encoded, err := json.Marshal(response)
	if err != nil {
		return encode(refusal(protocol.RequestId{}, protocol.INTERNAL_ERROR, err.Error()))
	} else if outcome != nil {
		encoded = withEnvelope(encoded, outcome)
	}
	return append(encoded, '\n')
}

func refusal(id protocol.RequestId, code int, message string) protocol.JSONRPCError {
	return protocol.JSONRPCError{JSONRPC: protocol.JSONRPC_VERSION, ID: id, Error: protocol.JSONRPCErrorDetails{Code: code, Message: message}}
}

// failure is one of skillmoor's errors outside a tool, where there is no envelope. It
// travels as the JSON-RPC error's data.
type failure struct {
	error
	uri string // the resource that was asked for, if any
}

// JSONRPCError implements server.JSONRPCErrorProvider.
func (f failure) JSONRPCError() protocol.JSONRPCError { return f.response(protocol.RequestId{}) }

func (f failure) response(id protocol.RequestId) protocol.JSONRPCError {
	cause, code := envelope.Failures(f.error)[0], protocol.INTERNAL_ERROR
	if cause.Code == fault.NotFound || cause.Code == fault.Usage {
		code = protocol.INVALID_PARAMS
	}
	response := refusal(id, code, string(cause.Code)+": "+cause.Error())
	response.Error.Data = struct {
		Code fault.Code `json:"code"`
		Hint string     `json:"hint,omitempty"`
		URI  string     `json:"uri,omitempty"`
	}{cause.Code, cause.Hint, f.uri}
	return response
}

func tooLarge(id protocol.RequestId) protocol.JSONRPCError {
	response := failure{error: fault.New(fault.LimitExceeded, "the message is larger than the limit of 4 MiB")}.response(id)
	response.Error.Code = protocol.INVALID_REQUEST
	return response
}
