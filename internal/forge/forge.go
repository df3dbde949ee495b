// Package forge opens pull requests on Gitea, GitHub and GitLab.
package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitfetch"
)

// ErrUnknown means that the host has none of the three APIs for the repository.
var ErrUnknown = errors.New("the host is not a Gitea, GitHub or GitLab that shows the repository to this token")

// Change is what to ask for.
type Change struct{ Head, Base, Title, Body string }

// Request is a pull request.
type Request struct {
	Forge  string `json:"forge"`
	Number int    `json:"number"`
	URL    string `json:"url"`
	// State is open, closed or merged.
	State string `json:"state"`
}

// api is one forge's addresses for a repository and a change, and the fields of a new request.
type api struct {
	name, repo, find, create string
	fields                   map[string]string
}

func apis(site *url.URL, c Change) []api {
	origin, escape := site.Scheme+"://"+site.Host, url.QueryEscape
	above, name := path.Split(site.EscapedPath())
	prefix, owner := path.Split(strings.TrimSuffix(above, "/")) // Gitea can live below a path
	pull := map[string]string{"head": c.Head, "base": c.Base, "title": c.Title, "body": c.Body}
	github := func(root string) api {
		return api{"github", root + "/repos/" + owner + "/" + name, "/pulls?state=all&head=" + escape(owner+":"+c.Head), "/pulls", pull}
	}
	gitlab := api{
		"gitlab", origin + "/api/v4/projects/" + url.PathEscape(strings.Trim(site.Path, "/")), "/merge_requests?state=all&source_branch=" + escape(c.Head), "/merge_requests",
		map[string]string{"source_branch": c.Head, "target_branch": c.Base, "title": c.Title, "description": c.Body},
	}
	switch strings.ToLower(origin) {
	case "https://github.com":
		return []api{github("https://api.github.com")}
	case "https://gitlab.com":
		return []api{gitlab}
	}
	gitea := api{"gitea", origin + prefix + "api/v1/repos/" + owner + "/" + name, "/pulls/" + url.PathEscape(c.Base) + "/" + url.PathEscape(c.Head), "/pulls", pull}
	return []api{gitea, gitlab, github(origin + "/api/v3")}
}

// Open returns the request for a branch, which it opens unless there is one already, in any state.
func Open(ctx context.Context, site gitfetch.Site, c Change) (request *Request, opened bool, err error) {
	a, err := recognise(ctx, site, apis(site.URL, c))
	if err != nil {
		return nil, false, err
	}
	if request, err = a.ask(ctx, site, a.find, nil); request != nil || err != nil {
		return request, false, err
	}
	body, _ := json.Marshal(a.fields) // strings always encode
	if request, err = a.ask(ctx, site, a.create, body); request != nil {
		return request, true, nil
	}
	// Its answer may have been lost, or someone else may have been first.
	if request, _ := a.ask(ctx, site, a.find, nil); request != nil {
		return request, false, nil
	}
	return nil, false, cmp.Or[error](err, fault.New(fault.FetchFailed, "%s did not answer with a request", site.URL.Host))
}

// recognise returns the API that knows the repository. Whatever else a host answers is not JSON, or not found.
func recognise(ctx context.Context, site gitfetch.Site, candidates []api) (api, error) {
	failure := ErrUnknown
	for _, a := range candidates {
		status, answer, err := send(ctx, site, a.repo, nil)
		var repo struct{ ID int64 }
		switch isJSON := json.Unmarshal(answer, &repo) == nil; {
		case err != nil:
			return a, err
		case status == http.StatusOK && repo.ID > 0:
			return a, nil
		case status == http.StatusMovedPermanently && isJSON:
			failure = fault.New(fault.FetchFailed, "the API of %s says that the repository has moved; give the provider its new URL", site.URL.Host)
		case status >= 500 || status == http.StatusTooManyRequests || isJSON && (status == http.StatusUnauthorized || status == http.StatusForbidden):
			failure = refusal(site, status, answer)
		}
	}
	return api{}, failure
}

// ask returns the request in an answer, or the first of a list, or nil.
func (a api) ask(ctx context.Context, site gitfetch.Site, endpoint string, body []byte) (*Request, error) {
	status, answer, err := send(ctx, site, a.repo+endpoint, body)
	if err != nil || status == http.StatusNotFound && body == nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(answer), []byte("{")) {
		answer = fmt.Appendf(nil, "[%s]", answer)
	}
	var found []struct {
		Number, IID int
		State       string
		HTMLURL     string `json:"html_url"`
		WebURL      string `json:"web_url"`
		MergedAt    string `json:"merged_at"`
	}
	if status/100 != 2 || json.Unmarshal(answer, &found) != nil {
		return nil, refusal(site, status, bytes.Trim(answer, "[]"))
	} else if len(found) == 0 {
		return nil, nil
	}
	r := found[0]
	if r.MergedAt != "" {
		r.State = "merged"
	}
	return &Request{a.name, cmp.Or(r.Number, r.IID), cmp.Or(r.HTMLURL, r.WebURL), strings.Replace(r.State, "opened", "open", 1)}, nil
}

func send(ctx context.Context, site gitfetch.Site, address string, body []byte) (status int, answer []byte, err error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + site.Token}, "Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"skillmoor"}}
	response, err := site.Client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		answer, err = io.ReadAll(io.LimitReader(response.Body, 4<<20))
	}
	if err != nil {
		return 0, nil, fault.New(fault.FetchFailed, "the API of %s is unreachable: %v", site.URL.Host, cmp.Or(errors.Unwrap(err), err)).Because(fault.Unreachable)
	}
	return response.StatusCode, answer, nil
}

func refusal(site gitfetch.Site, status int, answer []byte) error {
	var said struct{ Message, Error, Errors json.RawMessage }
	_ = json.Unmarshal(answer, &said) // a proxy's page says nothing of use
	why := strings.ReplaceAll(string(bytes.Join([][]byte{said.Message, said.Error, said.Errors}, []byte(" "))), site.Token, "***")
	failure := fault.New(fault.FetchFailed, "%s", strings.TrimSpace(fmt.Sprintf("the API of %s answered %d %s %.400s", site.URL.Host, status, http.StatusText(status), why)))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		failure.Message += "; the token must be allowed to open pull requests"
		failure.Reason = fault.NotAllowed
	}
	return failure
}
