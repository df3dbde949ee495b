package mcp

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/skillmoor/skillmoor/internal/fault"
)

// Endpoint is the path that Serve answers at.
const Endpoint = "/mcp"

// Listen opens an address for Serve. It refuses any but a loopback one, and any mutation, without a token.
func (s *Server) Listen(ctx context.Context, host string, port int, token string) (net.Listener, error) {
	if err := s.checkToken(token); err != nil {
		return nil, err
	}
	if !isLoopback(host) && token == "" {
		return nil, fault.New(fault.Usage, "%q is not a loopback address, so the server needs a token", host).WithHint("set %s, or give --token", TokenVariable)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port)))
}

func (s *Server) checkToken(token string) error {
	if s.mutates && token == "" { // any user of the machine can reach loopback
		return fault.New(fault.Usage, "mutations over HTTP need a token").WithHint("set %s, or give --token", TokenVariable)
	}
	return nil
}

// TokenVariable is the environment variable that may hold the bearer token.
const TokenVariable = "SKILLMOOR_MCP_TOKEN"

// Serve answers Streamable HTTP requests until ctx is done. Each must carry the token, unless that is empty.
func (s *Server) Serve(ctx context.Context, listener net.Listener, token string) error {
	if err := s.checkToken(token); err != nil {
		return err
	}
	mux := http.NewServeMux()
	s.routeActions(mux, token != "")
	mux.HandleFunc("POST "+Endpoint, s.post)
	web := &http.Server{
		Handler: guarded(mux, token), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 5 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

// guarded keeps out web pages, which can reach loopback by rebinding their own name to it,
// and whoever lacks the token.
func guarded(next http.Handler, token string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		origin, err := url.Parse(r.Header.Get("Origin"))
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(strings.TrimSpace(given)))
		switch {
		case (local == nil || local.IP.IsLoopback()) && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			reject(w, http.StatusForbidden, "the Host header does not name this machine")
		case r.Header.Get("Origin") != "" && (err != nil || !isLoopback(origin.Hostname())):
			reject(w, http.StatusForbidden, "the Origin header does not name this machine")
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(want[:], got[:]) == 0):
			w.Header().Set("WWW-Authenticate", "Bearer")
			reject(w, http.StatusUnauthorized, "the bearer token is missing or wrong")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func reject(w http.ResponseWriter, status int, why string) {
	reply(w, status, encode(refusal(protocol.RequestId{}, protocol.INVALID_REQUEST, why)))
}

func reply(w http.ResponseWriter, status int, body []byte) {
	if body == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

// readMessage returns a request's JSON, or answers that it cannot be taken.
func readMessage(w http.ResponseWriter, r *http.Request) (message []byte, ok bool) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		reject(w, http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
		return nil, false
	}
	message, _ = io.ReadAll(io.LimitReader(r.Body, maxMessage+1)) // what broke off does not parse
	if len(message) > maxMessage {
		// A client that is cut off while it still writes never reads the answer.
		_, _ = io.CopyN(io.Discard, r.Body, 16*maxMessage)
		reply(w, http.StatusRequestEntityTooLarge, encode(tooLarge(idAtStartOf(message))))
		return nil, false
	}
	return message, true
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	message, ok := readMessage(w, r)
	if !ok {
		return
	}
	var parsed request
	if json.Unmarshal(message, &parsed) != nil {
		status := http.StatusBadRequest
		if json.Unmarshal(message, new([]request)) == nil { // a batch, as 2025-03-26 allows
			status = http.StatusOK
		}
		reply(w, status, s.Answer(r.Context(), message))
		return
	}
	modern, refused := checkHeaders(r.Header, parsed)
	if refused != nil {
		reply(w, http.StatusBadRequest, encode(refused))
		return
	}
	response := s.answer(r.Context(), message)
	reply(w, statusOf(response, modern), encode(response))
}

// checkHeaders compares the headers with the request, which from 2026-07-28 on they repeat.
func checkHeaders(header http.Header, r request) (modern bool, refused protocol.JSONRPCMessage) {
	inHeader, inBody := header.Get(protocol.HeaderProtocolVersion), r.revision()
	switch modern = protocol.IsModernProtocol(inHeader) || protocol.IsModernProtocol(inBody); {
	case !modern && inHeader != "" && !protocol.IsValidProtocolVersion(inHeader) && r.Method != protocol.MethodInitialize:
		unsupported := protocol.UnsupportedProtocolVersionError{Version: inHeader, Supported: protocol.ValidProtocolVersions}.JSONRPCError()
		unsupported.ID = r.ID
		return false, unsupported
	case !modern || r.ID.IsNil():
		return modern, nil
	case inBody == "":
		return true, refusal(r.ID, protocol.INVALID_PARAMS, "_meta lacks "+protocol.MetaKeyProtocolVersion)
	case inHeader != inBody:
		return true, refusal(r.ID, protocol.HEADER_MISMATCH, "the "+protocol.HeaderProtocolVersion+" header must be "+inBody)
	}
	if err := protocol.ValidateStandardHeaders(header.Get, inBody, r.Method, r.Params); err != nil {
		return true, refusal(r.ID, protocol.HEADER_MISMATCH, err.Error())
	}
	return true, nil
}

// statusOf follows 2026-07-28, where the status repeats an error. To older clients, a
// status of 404 would mean that their session has ended.
func statusOf(response protocol.JSONRPCMessage, modern bool) int {
	refused, ok := response.(protocol.JSONRPCError)
	switch {
	case !ok || !modern || refused.Error.Code == protocol.INTERNAL_ERROR:
		return http.StatusOK
	case refused.Error.Code == protocol.METHOD_NOT_FOUND:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}
