package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/forge"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
	"github.com/skillmoor/skillmoor/internal/lessons"
	"github.com/skillmoor/skillmoor/internal/store"
	"github.com/skillmoor/skillmoor/lock"
	"github.com/skillmoor/skillmoor/registry"
)

// Proposal is a lesson, and where it is to go.
type Proposal struct {
	Provider, Profession string
	// Package is a path or name, to choose among several of that profession.
	Package string
	// File is where the Lesson was read from. With none, a lesson that does not reach a branch is saved.
	File   string
	Lesson []byte
	DryRun bool
}

// Stage is how far a proposal got.
type Stage string

// The stages. Planned is the end of a dry run.
const (
	NotProposed     Stage = "failed"
	Duplicate       Stage = "duplicate"
	Planned         Stage = "planned"
	Pushed          Stage = "pushed"
	Opened          Stage = "opened"
	AlreadyProposed Stage = "already-proposed"
)

// Proposed is the outcome of a proposal. It is returned with the errors too.
type Proposed struct {
	Status      Stage              `json:"status"`
	Provider    string             `json:"provider"`
	Layer       lock.Layer         `json:"layer,omitempty"`
	Path        string             `json:"path,omitempty"`
	Base        string             `json:"base,omitempty"`
	Branch      string             `json:"branch,omitempty"`
	Revision    string             `json:"revision,omitempty"`
	PullRequest *forge.Request     `json:"pull_request,omitempty"`
	DuplicateOf *lessons.Duplicate `json:"duplicate_of,omitempty"`
	// Next is what is left to do by hand.
	Next string `json:"next,omitempty"`
	// Lesson is the text that no file or branch has, and SavedTo a copy of it.
	Lesson  string `json:"lesson,omitempty"`
	SavedTo string `json:"saved_to,omitempty"`
}

// Proposer proposes lessons for a server, one at a time.
type Proposer struct {
	Options Options
	mu      sync.Mutex
}

// Propose is Project.Propose, on the project as it is now.
func (w *Proposer) Propose(ctx context.Context, proposal Proposal) (*Proposed, []fault.Warning, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := New(w.Options)
	defer p.Close()
	result, err := p.Propose(ctx, proposal)
	return result, p.Warnings(), err
}

// Propose puts a lesson on a new branch of a provider, and asks for its review. The project does not change.
func (p *Project) Propose(ctx context.Context, proposal Proposal) (*Proposed, error) {
	result := &Proposed{Status: NotProposed, Provider: proposal.Provider}
	err := p.propose(ctx, proposal, result)
	if result.Revision == "" && proposal.File == "" && !proposal.DryRun && len(proposal.Lesson) > 0 && !fault.Is(err, fault.LimitExceeded) {
		var saveErr error
		result.Lesson = string(proposal.Lesson)
		if result.SavedTo, saveErr = saveLesson(proposal.Lesson); saveErr != nil {
			p.warn(fault.Warn("not-saved", "no copy of the lesson could be saved: %v", saveErr))
		}
	}
	return result, err
}

func saveLesson(data []byte) (string, error) {
	dir, err := userStateDir("lessons")
	file := filepath.Join(dir, store.DigestOf(data).Hex()[:12]+".md")
	if err == nil {
		err = os.WriteFile(file, data, 0o600)
	}
	if err != nil {
		return "", err
	}
	return file, nil
}

func (p *Project) propose(ctx context.Context, proposal Proposal, result *Proposed) error {
	draft, err := p.screen(ctx, proposal, result)
	if err != nil {
		return err
	}
	shelf, err := registry.Do(ctx, func() (*lessonShelf, error) { return p.findShelf(proposal) })
	if err != nil {
		return err
	}
	file, repeated, err := draft.Place(shelf.lessons)
	if err != nil {
		return err
	}
	if repeated != nil {
		result.Status, result.DuplicateOf = Duplicate, repeated
		result.Next = "to replace that lesson, set update_of: " + repeated.Path + " in the frontmatter of yours, and propose it again"
		if repeated.Identical {
			result.Next = "it is this very lesson, which skillmoor update brings; to replace it, change yours and set update_of: " + repeated.Path
		}
		return nil
	}
	result.Path, result.Base, result.Branch = path.Join(shelf.Path, file), shelf.branch, draft.Branch(shelf.branch, shelf.Path, shelf.lessons[file])
	request := forge.Change{Head: result.Branch, Base: result.Base, Title: draft.Headline(file, p.manifest.PrivateNames), Body: "A lesson for review, proposed with skillmoor."}
	if shelf.signed {
		request.Body += " The package is signed, so it must be signed again with this change."
		p.warn(fault.Warn("stale-signature", "%s is signed, so whoever merges the lesson must sign it again", shelf.Name))
	}
	if proposal.DryRun {
		result.Status = Planned
		return nil
	}
	provider := p.provider(p.manifest, proposal.Provider)
	commit, err := gitfetch.CreateBranch(ctx, provider.Source, gitfetch.Options{Terminal: p.options.Terminal, Advance: func(gitfetch.Advance) {}}, result.Branch, gitfetch.Change{
		Objects: provider.Objects(), Parent: shelf.Snapshot.Revision, Path: result.Path, Content: []byte(draft.Content), Author: p.authorFor(ctx, result.Layer), Message: request.Title,
	})
	if err != nil {
		return err
	}
	result.Status, result.Revision = Pushed, commit.String()
	return requestReview(ctx, provider, request, result)
}

// screen is all that must pass before anything leaves the machine.
func (p *Project) screen(ctx context.Context, proposal Proposal, result *Proposed) (*lessons.Draft, error) {
	if proposal.Provider == "" || proposal.Profession == "" {
		return nil, fault.New(fault.Usage, "a lesson needs a provider and a profession").WithHint("give --provider NAME --profession NAME")
	}
	draft, err := lessons.NewDraft(cmp.Or(proposal.File, "lesson"), proposal.Lesson)
	if err != nil {
		return nil, err
	}
	if err := p.open(ctx, access{network: registry.Fresh}); err != nil {
		return nil, err
	}
	if err := checkProvider(p.manifest.Providers, proposal.Provider); err != nil {
		return nil, err
	}
	target := p.manifest.Providers[proposal.Provider]
	if target.Layer == 0 {
		return nil, p.manifest.NoLayer(proposal.Provider)
	}
	if result.Layer, err = p.layerReached(target); err != nil {
		return nil, err
	}
	if result.Layer == lock.Community {
		if err := draft.Guard(p.manifest, p.lock); err != nil {
			return nil, err
		}
	}
	if provider, _, isID := strings.Cut(draft.UpdateOf, ":"); isID && provider != proposal.Provider {
		return nil, fault.New(fault.Usage, "update_of is a lesson of %s, not of %s", provider, proposal.Provider).WithHint("leave it out: a lesson refines a lower layer's by having its competence")
	}
	if p.options.Offline && !proposal.DryRun {
		return nil, fault.New(fault.Usage, "a lesson cannot be proposed with --offline").WithHint("leave it out, or add --dry-run")
	}
	return draft, nil
}

// layerReached is the provider's, or layer 1 if a push to it lands in a repository of that layer, by whatever name or rewriting.
func (p *Project) layerReached(target lock.Provider) (lock.Layer, error) {
	lands, err := gitfetch.PushedTo(target.Source)
	for _, other := range p.manifest.Providers {
		if otherLands, _ := gitfetch.PushedTo(other.Source); other.Layer == lock.Community && (other.Source.Same(target.Source) || other.Source.Same(lands) || otherLands.Same(lands)) {
			return lock.Community, err
		}
	}
	return target.Layer, err
}

// authorFor returns the user as git knows them, unless it does not, or that would make a private name public.
func (p *Project) authorFor(ctx context.Context, layer lock.Layer) string {
	user, err := gitcmd.In(p.root).Line(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
	if err != nil || layer == lock.Community && lessons.Holds(user, p.manifest.PrivateNames) != nil {
		return fmt.Sprintf("skillmoor <skillmoor@example.invalid> %d +0000", time.Now().Unix())
	}
	return user
}

func requestReview(ctx context.Context, provider *registry.Provider, request forge.Change, result *Proposed) error {
	byHand := "ask for " + request.Head + " to be merged into " + request.Base
	site, err := gitfetch.SiteOf(provider.Source)
	switch {
	case err != nil:
		return err
	case site.URL == nil:
		result.Next = "no pull request was opened, since the repository is on this machine: " + byHand
		return nil
	case site.Token == "":
		result.Next = fmt.Sprintf("no pull request was opened, since there is no token for %s: %s, or set %s and %s=%[1]s and propose it again",
			site.URL.Host, byHand, gitfetch.TokenVariable, gitfetch.TokenHostVariable)
		return nil
	}
	var opened bool
	result.PullRequest, opened, err = forge.Open(ctx, site, request)
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return failure.WithHint("the lesson is on the branch %s; propose it again to open the request", request.Head)
	} else if err != nil {
		result.Next = fmt.Sprintf("no pull request was opened, since %v: %s", err, byHand)
		return nil
	}
	result.Status = AlreadyProposed
	if opened {
		result.Status = Opened
	} else if result.PullRequest.State != "open" {
		result.Next = "nothing is waiting for review: reopen that request, or change the lesson and propose it again"
	}
	return nil
}
