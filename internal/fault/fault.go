// Package fault describes what went wrong in the terms users and programs rely on:
// a stable code, a message, and the command that fixes it.
package fault

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Code is the stable name of a kind of failure.
type Code string

// The codes, in the order of their exit status.
const (
	IOFailed Code = "IO_FAILED"

	Usage          Code = "USAGE"
	ProjectInvalid Code = "PROJECT_INVALID"

	ProviderNotFound Code = "SKILL_PROVIDER_NOT_FOUND"
	NotFound         Code = "SKILL_NOT_FOUND"
	Ambiguous        Code = "SKILL_AMBIGUOUS"
	CacheMiss        Code = "SKILL_CACHE_MISS"
	ManifestInvalid  Code = "SKILL_MANIFEST_INVALID"
	FetchFailed      Code = "SKILL_FETCH_FAILED"
	Incompatible     Code = "SKILL_INCOMPATIBLE"
	ResolutionFailed Code = "RESOLUTION_FAILED"
	LimitExceeded    Code = "LIMIT_EXCEEDED"

	LockOutdated       Code = "LOCK_OUTDATED"
	DigestMismatch     Code = "DIGEST_MISMATCH"
	InstallDrift       Code = "INSTALL_DRIFT"
	ProvenanceMismatch Code = "PROVENANCE_MISMATCH"
	SignatureInvalid   Code = "SIGNATURE_INVALID"

	WouldOverwrite   Code = "WOULD_OVERWRITE"
	PolicyViolation  Code = "POLICY_VIOLATION"
	PermissionDenied Code = "PERMISSION_DENIED"
	AuditFailed      Code = "AUDIT_FAILED"
)

// Exit returns the exit status of a process that fails with c.
func (c Code) Exit() int {
	switch c {
	case Usage, ProjectInvalid:
		return 2
	case ProviderNotFound, NotFound, Ambiguous, CacheMiss, ManifestInvalid, FetchFailed, Incompatible, ResolutionFailed, LimitExceeded:
		return 3
	case LockOutdated, DigestMismatch, InstallDrift, ProvenanceMismatch, SignatureInvalid:
		return 4
	case WouldOverwrite, PolicyViolation, PermissionDenied, AuditFailed:
		return 5
	default:
		return 1
	}
}

// Error is a failure with a known cause. Message, Hint and each detail are one line of
// plain text, so a line break in them came from outside and is escaped when shown.
type Error struct {
	Code    Code
	Message string
	Details []string
	Hint    string
	File    string
	Line    int
	// Reason tells apart the causes that share a code, for programs to act on.
	Reason Reason
	// About is the skill, or the file in the project, that a report attaches the error to if it has no File.
	About string
}

// Reason is why a provider could not be fetched from, or a signature was refused.
type Reason string

// The reasons.
const (
	NoSuchRepository   Reason = "not-found"
	NotAllowed         Reason = "not-allowed"
	UnknownHostKey     Reason = "unknown-host-key"
	UnknownCertificate Reason = "unknown-certificate"
	Unreachable        Reason = "unreachable"

	Unsigned     Reason = "unsigned"
	Malformed    Reason = "malformed-signature"
	WrongSigner  Reason = "wrong-signer"
	WrongFolder  Reason = "wrong-folder"
	ChangedFile  Reason = "changed-file"
	MissingFile  Reason = "missing-file"
	UnsignedFile Reason = "unsigned-file"
)

// Because sets the reason.
func (e *Error) Because(reason Reason) *Error {
	e.Reason = reason
	return e
}

// New returns an Error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint says how to fix the failure.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithDetails adds lines that are shown indented below the message.
func (e *Error) WithDetails(lines ...string) *Error {
	e.Details = append(e.Details, lines...)
	return e
}

// At names the file at fault, and the line if it is above zero.
func (e *Error) At(file string, line int) *Error {
	e.File, e.Line = file, line
	return e
}

// Headline is the message, preceded by the file and line where there are some.
func (e *Error) Headline() string {
	if e.File == "" {
		return e.Message
	}
	return Place(e.File, e.Line) + ": " + e.Message
}

// Place is a file, with the line if that is above zero.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprint(file, ":", line)
}

func (e *Error) Error() string {
	return strings.Join(append([]string{e.Headline()}, e.Details...), "\n  ")
}

// MarshalJSON writes the error as an item of the envelope's errors.
func (e *Error) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Code    Code   `json:"code"`
		Message string `json:"message"`
		Hint    string `json:"hint"`
		File    string `json:"file,omitempty"`
		Line    int    `json:"line,omitempty"`
		Reason  Reason `json:"reason,omitempty"`
	}{e.Code, e.Error(), e.Hint, e.File, e.Line, e.Reason})
}

// Is reports whether err is an Error with one of the codes.
func Is(err error, codes ...Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// List flattens joined errors and drops repeats. An error with no code of its own came
// from the operating system, and is IO_FAILED.
func List(err error) []*Error {
	var list []*Error
	seen := map[string]bool{}
	var visit func(error)
	visit = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, part := range joined.Unwrap() {
				visit(part)
			}
			return
		}
		e, ok := errors.AsType[*Error](err)
		if !ok {
			e = New(IOFailed, "%v", err)
		}
		if !seen[e.Error()] {
			seen[e.Error()] = true
			list = append(list, e)
		}
	}
	if err != nil {
		visit(err)
	}
	return list
}

// Warning is something a user should know that did not stop the command.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Warn returns a Warning with a formatted message.
func Warn(code, format string, args ...any) Warning {
	return Warning{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint says what to do about the warning.
func (w Warning) WithHint(format string, args ...any) Warning {
	w.Hint = fmt.Sprintf(format, args...)
	return w
}
