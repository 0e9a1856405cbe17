package temporal_test

import (
	"crypto/tls"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/temporal"
	"stevedore/internal/testkit/testtemporal"
	"stevedore/internal/testkit/testtls"
)

func check(t *testing.T, address string) (string, error) {
	service, err := temporal.Driver().OpenService(t.Context(), connectors.Endpoint{URL: address})
	if err != nil {
		return "", err
	}
	defer service.Close()
	return service.Check(t.Context())
}

func TestACheckCountsTheWorkersAndFindsAWrongNamespace(t *testing.T) {
	reached, err := check(t, "temporal://"+testtemporal.Address(t))
	require.NoError(t, err)
	require.Contains(t, reached, "workers on the queue stevedore: 0")

	_, err = check(t, "temporal://"+testtemporal.Address(t)+"/nightly")
	require.ErrorContains(t, err, `has no namespace "nightly"`)
}

// The development server has neither TLS nor keys, so a proxy in front of it asks for them.
func TestTLSWithAClientCertificateAndAnAPIKey(t *testing.T) {
	plain := &http.Protocols{}
	plain.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: testtemporal.Address(t)})
	proxy.Transport = &http.Transport{Protocols: plain}

	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right-key" || len(r.TLS.PeerCertificates) == 0 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	issued := testtls.Issue(t)
	front.EnableHTTP2 = true
	front.TLS = &tls.Config{Certificates: []tls.Certificate{issued.Certificate}, ClientAuth: tls.RequestClientCert}
	front.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	front.StartTLS()
	defer front.Close()

	own := filepath.Join(t.TempDir(), "own.pem")
	require.NoError(t, os.WriteFile(own, append(issued.CertPEM, issued.KeyPEM...), 0o600))
	with := func(key string, options url.Values) string {
		return "temporal://:" + key + "@" + front.Listener.Addr().String() + "?" + options.Encode()
	}

	all := url.Values{"ca_file": {issued.CAFile}, "cert_file": {own}, "key_file": {own}}
	_, err := check(t, with("right-key", all))
	require.NoError(t, err)

	_, err = check(t, with("wrong-key", all))
	require.True(t, errcode.LoginFailed.Is(err), err)
	require.NotContains(t, err.Error(), "wrong-key")

	_, err = check(t, with("right-key", url.Values{"ca_file": {issued.CAFile}}))
	require.True(t, errcode.LoginFailed.Is(err), err)

	_, err = check(t, with("right-key", url.Values{"tls": {"require"}}))
	require.ErrorContains(t, err, "certificate signed by unknown authority")
}

func TestAWrongURLIsRefusedBeforeAnythingIsSent(t *testing.T) {
	for address, message := range map[string]string{
		"temporal:///default":                    "must look like",
		"temporal://127.0.0.1:1?qeue=a":          `no option "qeue"`,
		"temporal://127.0.0.1:1?take_over=1":     "from 2 to 3600",
		"temporal://key@127.0.0.1:1":             "in the password's place",
		"temporal://127.0.0.1:1?cert_file=a.pem": "cert_file and key_file",
	} {
		_, err := check(t, address)
		require.ErrorContains(t, err, message)
	}
}
