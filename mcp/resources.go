package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/registry"
)

// provenanceKey is where _meta says what bytes these are.
const provenanceKey = "skillmoor/provenance"

const (
	jsonType      = "application/json"
	directoryType = "inode/directory"
)

func (s *Server) addResources() {
	s.core.SetResources(s.ownResources()...)
	s.core.AddResourceTemplate(protocol.NewResourceTemplate("skill://{+path}", "skill-file",
		protocol.WithTemplateDescription("A file of a locked skill: skill://PROVIDER/NAME/PATH.")), s.readFile)
}

func (s *Server) ownResources() []server.ServerResource {
	own := func(uri, name, description, kind string, read func(context.Context, Reader) ([]byte, error)) server.ServerResource {
		return server.ServerResource{
			Resource: protocol.Resource{URI: uri, Name: name, Description: description, MIMEType: kind},
			Handler: func(ctx context.Context, _ protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
				data, err := read(ctx, s.reader())
				if err != nil {
					return nil, server.NewHandlerError(failure{err, uri})
				}
				return contentsOf(uri, kind, data, nil), nil
			},
		}
	}
	return []server.ServerResource{
		own("skillmoor://lock", "skills.lock", "The project's lock.", "application/toml",
			func(ctx context.Context, r Reader) ([]byte, error) { return r.LockFile(ctx) }),
		own("skillmoor://registry/skills", "registry-skills", "The locked packages but agents, and how each is served.", jsonType,
			func(ctx context.Context, r Reader) ([]byte, error) { return readRegistry(ctx, r, false) }),
		own("skillmoor://registry/agents", "registry-agents", "The locked agents.", jsonType,
			func(ctx context.Context, r Reader) ([]byte, error) { return readRegistry(ctx, r, true) }),
	}
}

// listResources lists the file that each package is read from first. The template covers the others.
func (s *Server) listResources(ctx context.Context) error {
	headings, err := s.reader().Headings(ctx)
	resources := s.ownResources()
	for _, h := range headings {
		resource := protocol.Resource{URI: h.URI, Name: h.Name, Description: h.Description, MIMEType: typeOf(h.Entry)}
		resources = append(resources, server.ServerResource{Resource: resource, Handler: s.readFile})
	}
	s.core.SetResources(resources...)
	return err
}

func (s *Server) readFile(ctx context.Context, request protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
	var data []byte
	pkg, file, err := s.reader().Locate(ctx, request.Params.URI)
	if err == nil {
		data, err = pkg.File(ctx, file)
	}
	if err != nil {
		return nil, server.NewHandlerError(failure{err, request.Params.URI})
	}
	return contentsOf(request.Params.URI, typeOf(file), data, map[string]any{provenanceKey: library.ProvenanceOf(pkg.Package)}), nil
}

// contentsOf gives as text only what a host gets back byte for byte.
func contentsOf(uri, kind string, data []byte, meta map[string]any) []protocol.ResourceContents {
	if utf8.Valid(data) && !bytes.Contains(data, []byte{0}) {
		return []protocol.ResourceContents{protocol.TextResourceContents{URI: uri, MIMEType: cmp.Or(kind, "text/plain"), Text: string(data), Meta: meta}}
	}
	return []protocol.ResourceContents{protocol.BlobResourceContents{
		URI: uri, MIMEType: cmp.Or(kind, http.DetectContentType(data)), Blob: base64.StdEncoding.EncodeToString(data), Meta: meta,
	}}
}

// typeOf returns the media type that a file's name gives away, or nothing. Package mime
// would ask this machine, and so differ between machines.
func typeOf(file string) string {
	return map[string]string{
		".md": "text/markdown", ".json": jsonType, ".toml": "application/toml", ".yaml": "application/yaml", ".yml": "application/yaml",
		".py": "text/x-python", ".sh": "text/x-shellscript", ".js": "text/javascript", ".csv": "text/csv", ".html": "text/html",
	}[strings.ToLower(path.Ext(file))]
}

// listed is a locked package in a registry resource.
type listed struct {
	Name string `json:"name"`
	library.Provenance
	Kind        skill.Kind      `json:"kind"`
	Description string          `json:"description"`
	Active      bool            `json:"active"`
	Status      registry.Status `json:"status"`
	*library.Serving
	// Error is why it cannot be served at all.
	Error *fault.Error `json:"error,omitempty"`
}

func readRegistry(ctx context.Context, r Reader, agents bool) ([]byte, error) {
	const page = 500 // so that only so many are open at once
	list := []listed{}
	for after, more := "", true; more; {
		var shelf []library.Shelved
		var err error
		if shelf, more, err = r.Shelf(ctx, after, page); err != nil {
			return nil, err
		}
		for _, item := range shelf {
			if l := listedOf(item); (l.Kind == skill.KindAgent) == agents {
				list = append(list, l)
			}
			after = item.Key
		}
	}
	what := "skills"
	if agents {
		what = "agents"
	}
	return envelope.New("registry "+what, &map[string][]listed{what: list}, r.Warnings(), nil).JSON(false)
}

func listedOf(item library.Shelved) listed {
	l := listed{Name: item.Key, Kind: cmp.Or(item.Kind, skill.KindSkill), Active: item.Active, Status: item.Notice.Status, Serving: item.Serving}
	if item.Err != nil {
		l.Ref, l.Path, l.Error = cmp.Or(item.Ref.String(), item.Key), item.Path, envelope.Failures(item.Err)[0]
		return l
	}
	l.Provenance, l.Kind, l.Description = library.ProvenanceOf(item.Served.Package), item.Served.Kind, item.Served.Description
	return l
}
