package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// temporaryError is a failure that another try might not meet.
type temporaryError struct {
	error
	retryAfter   string // the reply's header
	mayHaveActed bool   // the server may have done what the request asks
}

func (e *temporaryError) Unwrap() error { return e.error }

// tokenRefusal is a 401 to a request that had an OAuth2 token.
type tokenRefusal struct{ error }

func (e *tokenRefusal) Unwrap() error { return e.error }

func isTemporary(status int) bool {
	isPermanent := status == http.StatusNotImplemented || status == http.StatusHTTPVersionNotSupported
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500 && !isPermanent
}

func (a *attempt) statusError(response *http.Response) error {
	const readLimit = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, readLimit)) // the status is what matters
	status := response.StatusCode
	err := &connectors.HTTPStatusError{Status: status, Text: a.title() + ": " + a.service.answer(response, body)}

	retryAfter := response.Header.Get("Retry-After")
	isRateLimit := status == http.StatusTooManyRequests || status == http.StatusForbidden && retryAfter != ""
	isLoginFailure := status == http.StatusUnauthorized
	switch {
	case isRateLimit || isTemporary(status):
		return &temporaryError{error: err, retryAfter: retryAfter, mayHaveActed: !isRateLimit}
	case isLoginFailure && !a.service.isOwnOrigin(a.address):
		return errcode.LoginFailed.Errorf("%w; the login is sent only to the connection's own origin", err)
	case isLoginFailure && a.service.auth == authOAuth2:
		return errcode.LoginFailed.Errorf("%w; check the connection's scope and audience", &tokenRefusal{err})
	case isLoginFailure:
		return errcode.LoginFailed.Errorf("%w; check the connection's auth and its secret", err)
	}
	return errcode.RequestRefused.Errorf("%w", err)
}

// answer gives a reply's status and the start of its body. It is masked before it is cut, since half a secret is not found.
func (s *service) answer(response *http.Response, body []byte) string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	excerpt := strings.Join(strings.Fields(s.Redact(strings.ToValidUTF8(string(body), "?"))), " ")
	if excerpt == "" || strings.Contains(response.Header.Get("Content-Type"), "html") {
		return text
	}
	return fmt.Sprintf("%s: %.300s", text, excerpt)
}

// tokenError explains a failure to get an OAuth2 token. It is no HTTPStatusError, which would be about the request itself.
func (s *service) tokenError(ctx context.Context, err error) error {
	title := "getting a token from " + s.name(s.tokenURL)
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	if !isRefusal {
		return s.networkError(ctx, title, err, false)
	}

	err = fmt.Errorf("%s: %s", title, s.answer(refusal.Response, refusal.Body))
	if isTemporary(refusal.Response.StatusCode) {
		return &temporaryError{error: err, retryAfter: refusal.Response.Header.Get("Retry-After")}
	}
	return errcode.LoginFailed.Errorf("%w; check the client ID, its secret and token_url", err)
}

// networkError keeps only the text of its cause, which may quote a secret.
func (s *service) networkError(ctx context.Context, title string, cause error, mayHaveActed bool) error {
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	text := s.Redact(withoutURL(cause).Error())
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		text = "the server closed the connection"
	}

	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](cause); isUntrusted {
		return errcode.RequestRefused.Errorf("%s: %s; if the server has an authority of its own, name it in ca_file", title, text)
	}
	if errors.Is(cause, http.ErrSchemeMismatch) {
		return errcode.RequestRefused.Errorf("%s: the server has no TLS on that port; check the port, or use http://", title)
	}
	return &temporaryError{error: fmt.Errorf("%s: %s", title, text), mayHaveActed: mayHaveActed}
}

// withoutURL drops the whole URL with which net/http starts its errors.
func withoutURL(err error) error {
	if wrapped, hasURL := errors.AsType[*url.Error](err); hasURL {
		return wrapped.Err
	}
	return err
}

// checkHeaders names a header that net/http would refuse, so that it is not taken for a fault of the network.
func checkHeaders(header http.Header) error {
	for name, values := range header {
		if name == "" || strings.ContainsAny(name, " :\t\r\n") {
			return errcode.InvalidProperty.Errorf("%q is not the name of a header", name)
		}
		if strings.ContainsAny(strings.Join(values, ""), "\r\n\x00") {
			return errcode.InvalidProperty.Errorf("the header %s holds a line break", name)
		}
	}
	return nil
}
