package mcp

import (
	"cmp"
	"context"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/library"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/lock"
)

// The arguments of the tools. One without omitempty is required.
type (
	searchArguments struct {
		Query      string     `json:"query"`
		Kind       skill.Kind `json:"kind,omitempty"`
		Capability string     `json:"capability,omitempty"`
		Runtime    string     `json:"runtime,omitempty"`
		Trust      lock.Trust `json:"trust,omitempty"`
		Channel    string     `json:"channel,omitempty"`
		Limit      limit      `json:"limit,omitempty"`
		Scope      scope      `json:"scope,omitempty" jsonschema:"catalog adds what the providers offer"`
	}
	refArguments struct {
		Ref     string `json:"ref" jsonschema:"provider:skill, or a name"`
		Version string `json:"version,omitempty"`
	}
	compareArguments struct {
		A string `json:"a" jsonschema:"A locked name, or ref@version"`
		B string `json:"b,omitempty" jsonschema:"Default: what update would pin"`
	}
	checkArguments struct {
		refArguments
		Tools     names  `json:"tools,omitempty" jsonschema:"Default: the programs on PATH"`
		Artifacts names  `json:"artifacts,omitempty"`
		Context   names  `json:"context,omitempty"`
		Hosts     hosts  `json:"hosts,omitempty" jsonschema:"Versions by host name"`
		Runtime   string `json:"runtime,omitempty"`
		Platform  string `json:"platform,omitempty"`
	}
	inventoryArguments struct {
		Limit limit `json:"limit,omitempty"`
	}
	routeArguments struct {
		Query string `json:"query"`
		Limit limit  `json:"limit,omitempty"`
	}
	recommendArguments struct {
		Task           string `json:"task"`
		PrimaryLimit   limit  `json:"primaryLimit,omitempty"`
		CandidateLimit limit  `json:"candidateLimit,omitempty" jsonschema:"Complementary and additional together"`
	}
	explainArguments struct {
		Name string `json:"name"`
	}
	contextArguments struct {
		Profession string `json:"profession"`
	}
	promotionArguments struct {
		Profession string `json:"profession,omitempty"`
		Limit      limit  `json:"limit,omitempty"`
	}
	proposalArguments struct {
		Lesson     string `json:"lesson" jsonschema:"Markdown, with title and competence (a URI) in its frontmatter. get_schema has the other keys, as lesson"`
		Provider   string `json:"provider"`
		Profession string `json:"profession"`
		Package    string `json:"package,omitempty" jsonschema:"Its path, if the provider has several for the profession"`
	}
	schemaArguments struct {
		Type string `json:"type,omitempty" jsonschema:"skillmoor, project or package"`
		ID   string `json:"id,omitempty"`
	}
)

func (a refArguments) ref() string { return library.AtVersion(a.Ref, a.Version) }

// readingTools keeps its descriptions short: agents pay for them on every turn.
func (s *Server) readingTools() []*tool {
	return []*tool{
		reading(s, "registry_search", "Search the locked skills, or the providers' catalogs.",
			func(ctx context.Context, r Reader, a searchArguments) (*library.Found, error) {
				return r.Search(ctx, library.Query{
					Text: a.Query, Scope: cmp.Or(library.Scope(a.Scope), library.InLock),
					Kind: a.Kind, Capability: a.Capability, Runtime: a.Runtime, Trust: a.Trust, Channel: a.Channel,
				}, a.Limit.or(library.DefaultLimit))
			}),
		reading(s, "registry_get_skill", "Get a skill's full record, with provenance and compatibility.",
			func(ctx context.Context, r Reader, a refArguments) (*library.Record, error) {
				return r.Record(ctx, a.ref())
			}),
		reading(s, "registry_get_agent", "Get an agent package's full record.",
			func(ctx context.Context, r Reader, a refArguments) (*library.Record, error) {
				return r.Agent(ctx, a.ref())
			}),
		reading(s, "registry_resolve", "Show which version a ref would get, and why.",
			func(ctx context.Context, r Reader, a refArguments) (*project.Resolved, error) {
				return r.Resolve(ctx, a.ref())
			}),
		reading(s, "registry_compare_versions", "Show what changed between two versions.",
			func(ctx context.Context, r Reader, a compareArguments) (*project.Differences, error) {
				return r.Diff(ctx, a.A, a.B)
			}),
		reading(s, "registry_list_capabilities", "List the locked packages' capabilities.",
			func(ctx context.Context, r Reader, _ struct{}) (*library.Capabilities, error) {
				return r.Capabilities(ctx)
			}),
		reading(s, "registry_check_compatibility", "Check a skill's needs against what you have.",
			func(ctx context.Context, r Reader, a checkArguments) (*library.Checked, error) {
				return r.Check(ctx, a.ref(), library.Setting{Tools: a.Tools, Artifacts: a.Artifacts, Context: a.Context, Hosts: a.Hosts, Runtime: a.Runtime, Platform: a.Platform})
			}),
		reading(s, "inventory_skills", "Take stock of the locked and installed skills.",
			func(ctx context.Context, r Reader, a inventoryArguments) (*library.Inventory, error) {
				return r.Inventory(ctx, a.Limit.or(maxLimit))
			}),
		reading(s, "search_skills", "Search the locked and installed skills.",
			func(ctx context.Context, r Reader, a routeArguments) (*library.Found, error) {
				return r.Search(ctx, library.Query{Text: a.Query, Scope: library.InFolders}, a.Limit.or(library.DefaultLimit))
			}),
		reading(s, "recommend_skills", "Suggest locked and installed skills for a task. You choose.",
			func(ctx context.Context, r Reader, a recommendArguments) (*library.Recommended, error) {
				return r.Recommend(ctx, library.Query{Text: a.Task, Scope: library.InFolders},
					a.PrimaryLimit.or(library.DefaultPrimaries), a.CandidateLimit.or(library.DefaultCandidates))
			}),
		reading(s, "explain_skill", "Get a locked or installed skill's purpose and instructions.",
			func(ctx context.Context, r Reader, a explainArguments) (*library.Explained, error) {
				return r.Explain(ctx, a.Name)
			}),
		reading(s, "get_schema", "Get a schema or structured document as JSON. With no id, list them.",
			func(ctx context.Context, r Reader, a schemaArguments) (*library.Documents, error) {
				return r.Documents(ctx, a.Type, a.ID)
			}),
		reading(s, "get_profession_context", "Get a profession's lessons: layer 1 community, 2 organisation, 3 customer. A higher layer refines a lower.",
			func(ctx context.Context, r Reader, a contextArguments) (*library.Context, error) {
				return r.Context(ctx, a.Profession)
			}),
		reading(s, "suggest_promotion", "Find similar lessons of different projects or organisations, which belong one layer up.",
			func(ctx context.Context, r Reader, a promotionArguments) (*library.Promotions, error) {
				return r.Promotions(ctx, a.Profession, a.Limit.or(library.DefaultPairs))
			}),
	}
}

func proposing(p Proposer) *tool {
	return newTool("propose_lesson", "Propose a lesson for review: push it to a new branch of a provider, and open a pull request.",
		func(ctx context.Context, a proposalArguments) (*project.Proposed, []fault.Warning, error) {
			return p.Propose(ctx, project.Proposal{Provider: a.Provider, Profession: a.Profession, Package: a.Package, Lesson: []byte(a.Lesson)})
		})
}
