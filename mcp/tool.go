package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/skillmoor/skillmoor/internal/compare"
	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
)

// tool makes a read-only tool of a function. Its schemas come from the function's types.
func tool[A, T any](s *Server, name, description string, call func(context.Context, Reader, A) (*T, error)) server.ServerTool {
	input := schemaOf[A]()
	output := schemaOf[envelope.Envelope[T]]()
	loosen(output.Properties["data"], 0)
	output.Properties["data"].Type, output.Properties["data"].Types = "object", nil
	loosen(output.Properties["warnings"], 0)
	loosen(output.Properties["errors"], 0)
	rawInput, _ := json.Marshal(input) // a schema always encodes
	rawOutput, _ := json.Marshal(output)
	return server.ServerTool{
		Tool: protocol.Tool{
			Name: name, Description: description, RawInputSchema: rawInput, RawOutputSchema: rawOutput,
			Annotations: protocol.ToolAnnotation{ReadOnlyHint: new(true), IdempotentHint: new(true), DestructiveHint: new(false), OpenWorldHint: new(false)},
		},
		Handler: func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
			reader := s.reader()
			var data *T
			arguments, err := parseArguments[A](request.Params.RawArguments, input)
			if err == nil {
				data, err = call(ctx, reader, arguments)
			}
			encoded, encodingErr := encodeOutcome(name, data, reader, err)
			return &protocol.CallToolResult{Content: []protocol.Content{protocol.NewTextContent(string(encoded))}, RawStructuredContent: encoded, IsError: err != nil}, encodingErr
		},
	}
}

func encodeOutcome[T any](name string, data *T, reader Reader, err error) ([]byte, error) {
	encoded, err := envelope.New(name, data, reader.Warnings(), err).JSON(false)
	return bytes.TrimSpace(encoded), err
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
