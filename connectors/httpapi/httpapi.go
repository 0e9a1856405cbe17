// Package httpapi connects to web APIs and webhooks, by http:// and https:// URLs.
package httpapi

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/secret"
)

// Drivers returns one driver for each scheme, since the URL of an alias would lose its own.
func Drivers() []connectors.Driver {
	return []connectors.Driver{
		driver("https", "Web API (HTTPS)", 443, caFileOption),
		driver("http", "Web API (HTTP)", 80, cleartextOption),
	}
}

func driver(scheme, title string, port int, security connectors.Option) connectors.Driver {
	return connectors.Driver{
		Kind: scheme, Title: title, DefaultPort: port, OpenService: open,
		Capabilities: []connectors.Capability{connectors.HTTPRequests, connectors.TakesMessages},
		Labels:       connectors.Labels{Database: "Base path", User: "User or client ID", Password: "Token, key or password"},
		Options:      options(security),
	}
}

type service struct {
	settings
	client  *http.Client
	login   *login
	secrets *secret.Redactor
}

var _ connectors.HTTPService = (*service)(nil)

// open connects to nothing.
func open(_ context.Context, endpoint connectors.Endpoint) (connectors.Service, error) {
	settings, err := parseSettings(endpoint.URL)
	if err != nil {
		return nil, err
	}

	client, err := newClient(settings.caFile)
	if err != nil {
		return nil, err
	}

	secrets := &secret.Redactor{}
	return &service{settings: settings, client: client, login: newLogin(settings, client, secrets), secrets: secrets}, nil
}

// newClient follows no redirect, since net/http would take a key header and a Referer to another origin.
func newClient(caFile string) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	if caFile != "" {
		certificates, err := os.ReadFile(caFile)
		if err != nil {
			return nil, errcode.InvalidURL.Errorf("cannot read ca_file: %w", err)
		}
		authorities := x509.NewCertPool()
		if !authorities.AppendCertsFromPEM(certificates) {
			return nil, errcode.InvalidURL.Errorf("the ca_file %s holds no certificate in PEM form", caFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	}

	stop := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: stop}, nil
}

func (s *service) Close() error {
	s.client.CloseIdleConnections()
	return nil
}

func (s *service) Redact(text string) string { return s.secrets.Redact(text) }

func (s *service) Credentials() []string { return s.login.credentials() }

// Check gets check_path. Without one it sends only HEAD, since a GET sets off some webhooks.
func (s *service) Check(ctx context.Context) (string, error) {
	once := *s
	once.retries = 0
	if s.checkPath != "" {
		err := once.Send(ctx, connectors.HTTPRequest{Path: s.checkPath}, nil)
		return fmt.Sprintf("%s, which answers %s", s.base.Host, s.checkPath), err
	}

	err := once.Send(ctx, connectors.HTTPRequest{Method: http.MethodHead, URL: s.base}, nil)
	status, isAnswer := errors.AsType[*connectors.HTTPStatusError](err)
	switch {
	case err == nil:
		return s.base.Host, nil
	case isAnswer && status.Status != http.StatusUnauthorized && !isTemporary(status.Status):
		// Few APIs have anything at their base path.
		answer := fmt.Sprint(status.Status, " ", http.StatusText(status.Status))
		return fmt.Sprintf("%s, whose base path answers %s; set check_path to test the login too", s.base.Host, answer), nil
	}
	return "", err
}
