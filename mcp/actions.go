package mcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// This file is two tools as plain HTTP, for clients without MCP.

type action struct{ method, path, tool string }

var actions = []action{
	{http.MethodGet, "/actions/profession_context", "get_profession_context"},
	{http.MethodPost, "/actions/propose_lesson", "propose_lesson"},
}

// routeActions adds those whose tool the server has, and their description.
func (s *Server) routeActions(mux *http.ServeMux, secured bool) {
	paths := map[string]map[string]operation{}
	for _, a := range actions {
		if t, offered := s.tools[a.tool]; offered {
			mux.HandleFunc(a.method+" "+a.path, t.serveAction)
			paths[a.path] = map[string]operation{strings.ToLower(a.method): t.operation(a.method)}
		}
	}
	described, _ := json.Marshal(paths) // schemas always encode
	version, _ := json.Marshal(s.info.Version)
	security := ""
	if secured {
		security = `{"bearer":[]}`
	}
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, fmt.Appendf(nil, openAPI, version, described, security))
	})
}

const openAPI = `{"openapi":"3.1.0","info":{"title":"skillmoor","version":%s},"servers":[{"url":"/"}],"paths":%s,` +
	`"components":{"securitySchemes":{"bearer":{"type":"http","scheme":"bearer"}}},"security":[%s]}` + "\n"

func (t *tool) serveAction(w http.ResponseWriter, r *http.Request) {
	query := map[string]string{}
	for key := range r.URL.Query() {
		query[key] = r.URL.Query().Get(key)
	}
	arguments, _ := json.Marshal(query) // strings always encode
	if r.Method == http.MethodPost {
		var ok bool
		if arguments, ok = readMessage(w, r); !ok {
			return
		}
	}
	encoded, failure := t.call(r.Context(), arguments)
	reply(w, statusFor(failure), encoded)
}

func statusFor(err error) int {
	if err == nil {
		return http.StatusOK
	}
	switch fault.List(err)[0].Code {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.NotFound, fault.ProviderNotFound:
		return http.StatusNotFound
	case fault.PolicyViolation, fault.PermissionDenied, fault.AuditFailed, fault.WouldOverwrite:
		return http.StatusForbidden
	case fault.FetchFailed:
		return http.StatusBadGateway
	case fault.IOFailed:
		return http.StatusInternalServerError
	default:
		return http.StatusUnprocessableEntity
	}
}

// The objects of OpenAPI that are needed.
type (
	operation struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Parameters  []parameter        `json:"parameters,omitempty"`
		RequestBody *payload           `json:"requestBody,omitempty"`
		Responses   map[string]payload `json:"responses"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string                                   `json:"description"`
		Required    bool                                     `json:"required,omitempty"`
		Content     map[string]map[string]*jsonschema.Schema `json:"content"`
	}
)

func (t *tool) operation(method string) operation {
	of := func(description string, schema *jsonschema.Schema, required bool) payload {
		return payload{description, required, map[string]map[string]*jsonschema.Schema{"application/json": {"schema": schema}}}
	}
	o := operation{ID: t.Name, Summary: t.Description, Responses: map[string]payload{"200": of("Done.", t.output, false), "default": of("It failed, and errors says why.", t.output, false)}}
	if method == http.MethodPost {
		o.RequestBody = new(of("The arguments.", t.input, true))
		return o
	}
	for _, name := range t.input.Required {
		o.Parameters = append(o.Parameters, parameter{name, "query", true, t.input.Properties[name]})
	}
	return o
}
