// Package secret keeps passwords in the system's keyring and out of everything else.
package secret

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "******"

// Redactor removes the secrets that it has seen from text. The zero value is ready to use.
type Redactor struct {
	mu      sync.Mutex
	secrets []string // longest first, so that one inside another leaves no remnant
}

// Add remembers a secret, also as it looks in a URL and in an SQL literal.
func (r *Redactor) Add(secret string) {
	if secret == "" {
		return
	}
	inURL := strings.TrimPrefix(url.UserPassword("", secret).String(), ":")
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, form := range []string{secret, inURL, strings.ReplaceAll(secret, "'", "''")} {
		if !slices.Contains(r.secrets, form) {
			r.secrets = append(r.secrets, form)
		}
	}
	slices.SortFunc(r.secrets, func(a, b string) int { return len(b) - len(a) })
}

var secretName = regexp.MustCompile(`(?i)pass|secret|token|credential|(^|_)(key|pw|.+pwd)($|_)`)

// Getenv reads the environment, and remembers the value if the name suggests a secret.
func (r *Redactor) Getenv(name string) (string, bool) {
	value, set := os.LookupEnv(name)
	if secretName.MatchString(name) {
		r.Add(value)
	}
	return value, set
}

var urlPassword = regexp.MustCompile(`(://[^/:@\s]*:)\S*@`)

// Redact masks every known secret, and any password in a URL.
func (r *Redactor) Redact(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	if text = MaskKeys(text); !strings.Contains(text, "://") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
}

// Error returns err with a redacted text. Its kind can still be found.
func (r *Redactor) Error(err error) error {
	if err == nil || r.Redact(err.Error()) == err.Error() {
		return err
	}
	return &redacted{text: r.Redact(err.Error()), cause: err}
}

type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }
