package gitfetch

import (
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/gitcmd"
	"github.com/skillmoor/skillmoor/internal/text"
)

// login is a name and password for one origin.
type login struct {
	name, password string
	from           string // where it came from, as a message says it
	// answer is what git credential gave, which it wants back with the verdict.
	answer []byte
}

func originOf(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

// keyring finds the logins for one remote's requests. Each is only ever sent to the origin
// that it is for, wherever a redirect leads.
type keyring struct {
	repo     *url.URL
	typed    *url.Userinfo // in the repository's URL
	terminal Terminal
	timeout  time.Duration

	mu      sync.Mutex
	origins map[string]*tries
}

// tries is how far one origin's logins have been gone through.
type tries struct {
	current *login
	left    []func(context.Context) *login
	refused []string
}

// at returns an origin's tries. Logins that were given to skillmoor itself go with the first
// request; like git, it looks for the others only once a server asks.
func (k *keyring) at(u *url.URL) *tries {
	origin := originOf(u)
	if k.origins[origin] != nil {
		return k.origins[origin]
	}
	place := &url.URL{Scheme: u.Scheme, Host: u.Host}
	var given []*login
	if origin == originOf(k.repo) {
		if place.Path = k.repo.Path; k.typed != nil {
			password, whole := k.typed.Password()
			if given = append(given, &login{name: k.typed.Username(), password: password, from: "the login in the URL"}); !whole {
				place.User = url.User(k.typed.Username())
			}
		}
	}
	if token := boundToken(u); token != nil {
		given = append(given, token)
	}
	t := &tries{}
	for i, l := range given {
		if i == 0 {
			t.current = l
		} else {
			t.left = append(t.left, func(context.Context) *login { return l })
		}
	}
	t.left = append(t.left,
		func(context.Context) *login { return netrcLogin(u.Hostname()) },
		func(ctx context.Context) *login { return k.askHelpers(ctx, place) },
		func(context.Context) *login { return forgeToken(u) },
		func(ctx context.Context) *login { return k.askUser(ctx, place) })
	k.origins[origin] = t
	return t
}

// login returns what to send to a URL, or nil.
func (k *keyring) login(u *url.URL) *login {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.at(u).current
}

// refuse notes that a server answered 401 to a login, which may be nil, and reports whether there is another.
func (k *keyring) refuse(ctx context.Context, u *url.URL, sent *login) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := k.at(u)
	if t.current != sent { // another request has moved on already
		return t.current != nil
	}
	if sent != nil {
		t.refused = append(t.refused, sent.from)
		k.tell(ctx, "reject", sent)
	}
	for t.current = nil; t.current == nil && len(t.left) > 0 && ctx.Err() == nil; t.left = t.left[1:] {
		t.current = t.left[0](ctx)
	}
	return t.current != nil
}

// accept notes that a login worked, so that git's helpers can store it.
func (k *keyring) accept(ctx context.Context, sent *login) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if sent != nil {
		k.tell(ctx, "approve", sent)
	}
}

func (k *keyring) tell(ctx context.Context, verdict string, l *login) {
	if l.answer != nil {
		ctx, cancel := context.WithTimeout(ctx, k.timeout)
		defer cancel()
		_, _ = gitcmd.Unattended(ctx, l.answer, "credential", verdict) // a helper need store nothing
		l.answer = nil
	}
}

// denial is the failure once an origin's logins are used up, or it forbids the one that it took.
func (k *keyring) denial(name string, u *url.URL, status string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := k.at(u)
	tried := slices.Clone(t.refused)
	if t.current != nil {
		tried = append(tried, t.current.from)
	}
	failure := fault.New(fault.FetchFailed, "not allowed to read %s: the server answered %s to %s", name, status, strings.Join(tried, ", and to ")).
		WithHint("check that login, and that it may read the repository")
	if len(tried) == 0 {
		failure = fault.New(fault.FetchFailed, "not allowed to read %s without a login: it is private or does not exist (%s)", name, status).
			WithHint("log in so that git clone works, or set %s and %s=%s", TokenVariable, TokenHostVariable, text.Arg(u.Host))
	}
	if tokenErr := CheckToken(); tokenErr != nil {
		failure.Hint = fault.List(tokenErr)[0].Message
	} else if os.Getenv(TokenVariable) != "" && boundToken(u) == nil {
		failure.Message += "; " + TokenVariable + " is for another host"
	}
	return failure.Because(fault.NotAllowed)
}

func (k *keyring) askHelpers(ctx context.Context, place *url.URL) *login {
	ctx, cancel := context.WithTimeout(ctx, k.timeout)
	defer cancel()
	answer, _ := gitcmd.Unattended(ctx, question(place), "credential", "fill") // it fails if none has a login
	return loginIn(answer, "the login from git's credential helper")
}

// typedLogins are what the user has typed, by origin, so that twenty providers on one host ask once.
var typedLogins sync.Map

func (k *keyring) askUser(ctx context.Context, place *url.URL) *login {
	if k.terminal == nil {
		return nil
	}
	defer k.terminal()()
	const from = "the login that you gave"
	if earlier, asked := typedLogins.Load(originOf(place)); asked {
		return loginIn(earlier.([]byte), from)
	}
	answer, _ := gitcmd.In("").Output(ctx, question(place), "credential", "fill")
	typedLogins.Store(originOf(place), answer)
	return loginIn(answer, from)
}

// question gives git the URL still escaped, so that nothing in it can start a line of its own.
func question(place *url.URL) []byte { return []byte("url=" + place.String() + "\n\n") }

func loginIn(answer []byte, from string) *login {
	l := &login{from: from, answer: answer}
	for line := range strings.Lines(string(answer)) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
		case "username":
			l.name = value
		case "password":
			l.password = value
		}
	}
	if l.name+l.password == "" {
		return nil
	}
	return l
}
