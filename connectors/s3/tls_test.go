package s3_test

import (
	"crypto/tls"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/s3"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/testtls"
)

func TestACertificateIsCheckedAgainstTheCAFile(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	server := fakes3.Start(t)
	issued := testtls.Issue(t)
	behind, err := url.Parse(server.Endpoint)
	require.NoError(t, err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(behind))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{issued.Certificate}}
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	server.Endpoint = front.URL

	check := func(caFile string) error {
		store, err := s3.Driver().OpenStore(t.Context(), connectors.Endpoint{URL: server.URL("") + "&ca_file=" + url.QueryEscape(caFile)})
		if err == nil {
			_, err = store.Check(t.Context())
		}
		return err
	}
	require.NoError(t, check(issued.CAFile))
	require.ErrorContains(t, check(""), "unknown authority")
	require.ErrorContains(t, check(testtls.Issue(t).CAFile), "unknown authority")
	require.ErrorContains(t, check("missing.pem"), "cannot read ca_file")
	require.ErrorContains(t, check("tls_test.go"), "holds no certificate")
}
