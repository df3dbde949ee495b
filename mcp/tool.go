package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
)

// tool is one thing that a client can ask, by MCP or as an action.
type tool struct {
	protocol.Tool
	input, output *jsonschema.Schema
	// call returns the envelope, and the failure that it tells of.
	call func(ctx context.Context, arguments json.RawMessage) ([]byte, error)
}

// newTool makes a tool of a function. Its schemas come from the function's types.
func newTool[A, T any](name, description string, call func(context.Context, A) (*T, []fault.Warning, error)) *tool {
	t := &tool{Tool: protocol.Tool{Name: name, Description: description}, input: schemaOf[A](), output: schemaOf[envelope.Envelope[T]]()}
	for _, key := range []string{"data", "warnings", "errors"} {
		loosen(t.output.Properties[key], 0)
	}
	t.output.Properties["data"].Type, t.output.Properties["data"].Types = "object", nil
	t.RawInputSchema, _ = json.Marshal(t.input) // a schema always encodes
	t.RawOutputSchema, _ = json.Marshal(t.output)
	t.Annotations = protocol.ToolAnnotation{ReadOnlyHint: new(false), IdempotentHint: new(true), DestructiveHint: new(false), OpenWorldHint: new(true)}
	t.call = func(ctx context.Context, raw json.RawMessage) ([]byte, error) {
		var data *T
		var warnings []fault.Warning
		arguments, failure := parseArguments[A](raw, t.input)
		if failure == nil {
			data, warnings, failure = call(ctx, arguments)
		}
		encoded, err := envelope.New(name, data, warnings, failure).JSON(false)
		return bytes.TrimSpace(encoded), cmp.Or(failure, err)
	}
	return t
}

// reading makes a read-only tool.
func reading[A, T any](s *Server, name, description string, ask func(context.Context, Reader, A) (*T, error)) *tool {
	t := newTool(name, description, func(ctx context.Context, arguments A) (*T, []fault.Warning, error) {
		reader := s.reader()
		data, err := ask(ctx, reader, arguments)
		return data, reader.Warnings(), err
	})
	t.Annotations.ReadOnlyHint, t.Annotations.OpenWorldHint = new(true), new(false)
	return t
}

func (t *tool) handle(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
	encoded, failure := t.call(ctx, request.Params.RawArguments)
	return &protocol.CallToolResult{Content: []protocol.Content{protocol.NewTextContent(string(encoded))}, RawStructuredContent: encoded, IsError: failure != nil}, nil
}

// A result has its envelope twice, and each layer of marshalling would scan both again. That is
// most of the time of a large answer, so the envelope goes round them.
const emptyText, emptyStructure = `"text":""`, `"structuredContent":{}`

// takeEnvelope takes it out of a response, if that is a tool's result.
func takeEnvelope(response protocol.JSONRPCMessage) (outcome []byte) {
	success, _ := response.(protocol.JSONRPCResponse)
	if result, ok := success.Result.(*protocol.CallToolResult); ok && result.RawStructuredContent != nil {
		outcome, result.RawStructuredContent, result.Content = result.RawStructuredContent, []byte("{}"), []protocol.Content{protocol.NewTextContent("")}
	}
	return outcome
}

// withEnvelope puts it into the encoded response.
func withEnvelope(encoded, outcome []byte) []byte {
	quoted, _ := json.Marshal(string(outcome)) // a string always encodes
	before, rest, _ := bytes.Cut(encoded, []byte(emptyText))
	between, after, _ := bytes.Cut(rest, []byte(emptyStructure))
	return slices.Concat(before, []byte(`"text":`), quoted, between, []byte(`"structuredContent":`), outcome, after)
}

func schemaOf[T any]() *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string"}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[limit]():           {Type: "integer", Minimum: new(1.0), Maximum: new(float64(maxLimit))},
		reflect.TypeFor[names]():           {Type: "array", Items: text},
		reflect.TypeFor[scope]():           choice(scopes),
		reflect.TypeFor[skill.Kind]():      choice(skill.Kinds),
		reflect.TypeFor[lock.Trust]():      choice(lock.Trusts),
		reflect.TypeFor[lock.Ref]():        text,
		reflect.TypeFor[compare.Bump]():    text,
		reflect.TypeFor[time.Time]():       text,
		reflect.TypeFor[json.RawMessage](): {AnyOf: ofTypes("object", "array", "string", "number", "boolean", "null")},
		reflect.TypeFor[*fault.Error]():    {Type: "object", Properties: map[string]*jsonschema.Schema{"code": text, "message": text, "hint": text}},
	}})
	if err != nil {
		panic(err) // no type of ours does this, and every test would show it
	}
	if schema.Properties == nil { // some clients insist on the key
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return schema
}

func choice[T ~string](values []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

func ofTypes(types ...string) (schemas []*jsonschema.Schema) {
	for _, name := range types {
		schemas = append(schemas, &jsonschema.Schema{Type: name})
	}
	return schemas
}

// loosen makes the schema of some data true of a failure's too, which has none, and of a
// later release's, which has more. It describes two levels of objects, to stay short.
func loosen(s *jsonschema.Schema, depth int) {
	s.Required, s.AdditionalProperties, s.Enum, s.Minimum, s.Maximum = nil, nil, nil, nil, nil
	if depth >= 2 {
		s.Properties, s.PropertyOrder = nil, nil
	}
	for _, property := range s.Properties {
		loosen(property, depth+1)
	}
	if s.Items != nil {
		loosen(s.Items, depth)
	}
	// A list is never null here. And several clients take only one type to a schema.
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types = "array", nil
	} else if s.Types != nil && depth > 0 {
		s.AnyOf, s.Types = ofTypes(s.Types...), nil
	}
}
