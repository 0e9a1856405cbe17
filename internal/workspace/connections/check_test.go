package connections_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/secret"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/connurl"
	"stevedore/projectstore"
)

// fakeServer is both a service and a store that must be closed. It records what is done to it.
type fakeServer struct {
	connectors.Store
	checkErr error
	events   []string
}

func (s *fakeServer) Check(context.Context) (string, error) {
	s.events = append(s.events, "check")
	return "fake 1.0", s.checkErr
}

func (s *fakeServer) Close() error {
	s.events = append(s.events, "close")
	return nil
}

// config has the kinds "api", a service that takes no password but "sesame", and "files", a store.
func (s *fakeServer) config() connections.Config {
	openService := func(_ context.Context, endpoint connectors.Endpoint) (connectors.Service, error) {
		if strings.Contains(endpoint.URL, "@") && !strings.Contains(endpoint.URL, ":sesame@") {
			return nil, errcode.LoginFailed.Errorf("wrong password")
		}
		return s, nil
	}
	openStore := func(context.Context, connectors.Endpoint) (connectors.Store, error) { return s, nil }
	return connections.Config{
		Drivers: connurl.Drivers{
			{Kind: "api", Title: "Web API", DefaultPort: 443, OpenService: openService},
			{Kind: "files", OpenStore: openStore},
		},
		Secrets:   &secret.Redactor{},
		Passwords: &secret.Passwords{},
	}
}

func resolverOf(t *testing.T, config connections.Config, overrides connections.Overrides) *connections.Resolver {
	resolver, err := connections.NewManager(config).Resolver(overrides)
	require.NoError(t, err)
	return resolver
}

func TestAServiceOrAStoreIsCheckedAndThenClosed(t *testing.T) {
	keyring.MockInit()
	for _, kind := range []string{"api", "files"} {
		server := &fakeServer{}
		manager := connections.NewManager(server.config())
		reached, err := manager.Test(t.Context(), connurl.Address{Kind: kind, Host: "fake.invalid"})
		require.NoError(t, err)
		require.Equal(t, "fake 1.0", reached)
		require.Equal(t, []string{"check", "close"}, server.events, kind)

		server = &fakeServer{checkErr: errors.New("sesame is out of date")}
		given := map[string]string{"it": kind + "://ann:sesame@fake.invalid"}
		_, err = resolverOf(t, server.config(), connections.Overrides{Given: given}).Test(t.Context(), "it")
		require.EqualError(t, err, secret.Mask+" is out of date")
		require.Equal(t, []string{"check", "close"}, server.events, kind)
	}
}

func TestAServiceCannotBeBrowsed(t *testing.T) {
	server := &fakeServer{}
	resolver := resolverOf(t, server.config(), connections.Overrides{Given: map[string]string{"crm": "api://fake.invalid/v1"}})
	err := resolver.Browse(t.Context(), "crm", func(connectors.Browser) error { return nil })
	require.EqualError(t, err, "the connection crm (Web API) is not a database, so it has no tables to list")
	require.Empty(t, server.events)
	require.Equal(t, "api://fake.invalid:443/v1", resolver.Location("crm").Address)
}

func TestAPasswordThatAServiceRefusesIsAskedForAgain(t *testing.T) {
	keyring.MockInit()
	answers := []string{"barley", "sesame"}
	config := (&fakeServer{}).config()
	config.AskPassword = func(context.Context, string) (string, bool) {
		answer := answers[0]
		answers = answers[1:]
		return answer, true
	}
	crm := projectstore.Connection{Name: "crm", URL: "api://ann@fake.invalid", HasPassword: true}
	resolver := resolverOf(t, config, connections.Overrides{Recalled: []projectstore.Connection{crm}})

	_, err := resolver.Test(t.Context(), "crm")
	require.True(t, errcode.LoginFailed.Is(err))
	for range 2 { // the right one is remembered
		_, err = resolver.Test(t.Context(), "crm")
		require.NoError(t, err)
	}
}
