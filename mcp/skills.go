package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/skill"
)

// skillsExtension is SEP-2640, by which a host loads skills from a server.
const skillsExtension = "io.modelcontextprotocol/skills"

// omittedKey is where the _meta of a list of skills names the locked packages that are not in it.
const omittedKey = "skillmoor/omitted"

type extensionParams struct {
	URI    string `json:"uri"`
	Cursor string `json:"cursor"`
}

// extensionResult is the result of any of the extension's methods.
type extensionResult struct {
	protocol.PaginatedResult
	Skills    []skillEntry        `json:"skills,omitzero"`
	Skill     *skillEntry         `json:"skill,omitempty"`
	Resources []protocol.Resource `json:"resources,omitzero"`
}

type skillEntry struct {
	URI         string                        `json:"uri"`
	Frontmatter json.RawMessage               `json:"frontmatter"`
	Resources   []skillFile                   `json:"resources"`
	Meta        map[string]library.Provenance `json:"_meta"`
}

type skillFile struct {
	URI    string `json:"uri"`
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
}

// omitted is a locked package that the extension cannot carry. If it has a URI, it can still be read there.
type omitted struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	URI    string `json:"uri,omitempty"`
}

var extensionMethods = map[protocol.MCPMethod]func(context.Context, Reader, extensionParams) (*extensionResult, error){
	"skills/list":              listSkills,
	"skills/get":               getSkill,
	"resources/directory/read": readDirectory,
}

func (s *Server) answerExtension(ctx context.Context, r request) protocol.JSONRPCMessage {
	var params extensionParams
	if len(r.Params) > 0 && json.Unmarshal(r.Params, &params) != nil {
		return refusal(r.ID, protocol.INVALID_PARAMS, "the parameters must be an object, in which uri and cursor are strings")
	}
	result, err := extensionMethods[r.Method](ctx, s.reader(), params)
	if err != nil {
		return failure{err, params.URI}.response(r.ID)
	}
	if protocol.IsModernProtocol(r.revision()) {
		result.SetResultType(protocol.ResultTypeComplete)
		result.SetCacheHints(0, protocol.CacheScopePrivate) // the lock can change at any moment
		result.EnsureResultMeta().SetServerInfo(s.info)
	}
	return protocol.JSONRPCResponse{JSONRPC: protocol.JSONRPC_VERSION, ID: r.ID, Result: result}
}

// listSkills pages by key, so a cursor stays good when the lock changes.
func listSkills(ctx context.Context, r Reader, params extensionParams) (*extensionResult, error) {
	const pageSkills, pageFiles = 200, 5000
	after, err := base64.URLEncoding.DecodeString(params.Cursor)
	if err != nil {
		return nil, fault.New(fault.Usage, "the cursor is not one that this server gave")
	}
	shelf, more, err := r.Shelf(ctx, string(after), pageSkills)
	if err != nil {
		return nil, err
	}
	result, files := &extensionResult{Skills: []skillEntry{}}, 0
	var left []omitted
	for i, item := range shelf {
		switch {
		case item.Err != nil:
			left = append(left, omitted{Name: item.Key, Reason: envelope.Failures(item.Err)[0].Headline()})
		case !item.Serving.Extension:
			left = append(left, omitted{item.Key, item.Serving.WhyNot, item.Serving.URI})
		default:
			result.Skills, files = append(result.Skills, entryOf(item.Served, item.Serving)), files+len(item.Served.Files)
		}
		if last := i == len(shelf)-1; last && more || !last && files >= pageFiles {
			result.NextCursor = protocol.Cursor(base64.URLEncoding.EncodeToString([]byte(item.Key)))
			break
		}
	}
	if left != nil {
		result.EnsureResultMeta().SetMetaField(omittedKey, left)
	}
	return result, nil
}

func entryOf(pkg *library.Served, serving *library.Serving) skillEntry {
	entry := skillEntry{
		URI: pkg.URI(skill.Markdown), Frontmatter: serving.Frontmatter,
		Meta: map[string]library.Provenance{provenanceKey: library.ProvenanceOf(pkg.Package)},
	}
	for _, f := range pkg.Listing {
		entry.Resources = append(entry.Resources, skillFile{pkg.URI(f.Path), string(f.Sum.Digest()), pkg.Size(f.Path)})
	}
	return entry
}

func getSkill(ctx context.Context, r Reader, params extensionParams) (*extensionResult, error) {
	pkg, file, err := r.Locate(ctx, params.URI)
	if err != nil {
		return nil, err
	}
	serving, err := pkg.Serving(ctx)
	switch {
	case err != nil:
		return nil, err
	case file != skill.Markdown:
		return nil, fault.New(fault.NotFound, "%s is not a skill's %s", params.URI, skill.Markdown)
	case !serving.Extension:
		return nil, fault.New(fault.NotFound, "the skills extension cannot carry %s: %s", pkg.Name, serving.WhyNot).WithHint("read %s as a resource", serving.URI)
	}
	return &extensionResult{Skill: new(entryOf(pkg, serving))}, nil
}

func readDirectory(ctx context.Context, r Reader, params extensionParams) (*extensionResult, error) {
	pkg, dir, err := r.Locate(ctx, params.URI)
	if err != nil {
		return nil, err
	}
	if dir != "" {
		dir += "/"
	}
	result := &extensionResult{}
	for _, file := range pkg.Files { // they are sorted, so those of one folder are together
		rest, inside := strings.CutPrefix(file, dir)
		name, _, nested := strings.Cut(rest, "/")
		child := protocol.Resource{URI: pkg.URI(dir + name), Name: name, MIMEType: directoryType}
		if !nested {
			child.MIMEType, child.Size = typeOf(name), new(pkg.Size(file))
		}
		if n := len(result.Resources); inside && (n == 0 || result.Resources[n-1].Name != name) {
			result.Resources = append(result.Resources, child)
		}
	}
	if result.Resources == nil {
		return nil, fault.New(fault.NotFound, "%s is not a folder of a locked skill", params.URI)
	}
	return result, nil
}
