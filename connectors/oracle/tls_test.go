package oracle_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/fakeoracle"
)

// openStandIn reaches no network, whatever host the URL names.
func openStandIn(t *testing.T, server *fakeoracle.Server, place string) (connectors.Session, error) {
	session, err := server.Driver().Open(t.Context(), connectors.Endpoint{URL: "oracle://scott:tiger-secret@" + place})
	if err == nil {
		t.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

func TestTheTLSOptionsReachTheDescriptor(t *testing.T) {
	for options, ending := range map[string]string{
		"protocol=tcps&ssl_server_dn_match=yes&wallet_location=/my+wallet": `=s))(SECURITY=(SSL_SERVER_DN_MATCH=YES)` +
			`(MY_WALLET_DIRECTORY="/my wallet")))`,
		"protocol=tcps&ssl_server_dn_match=no": "=s))(SECURITY=(SSL_SERVER_DN_MATCH=NO)))",
		"protocol=tcp&ssl_server_dn_match=yes": "=s)))",
	} {
		server := fakeoracle.New()
		_, err := openStandIn(t, server, "db.example/s?"+options)
		require.NoError(t, err)
		require.Contains(t, server.Record().Logins[0].ConnectString, ending)
	}

	for _, place := range []string{
		"h/s?wallet_location=/w", "/?connect=A&wallet_location=/w", "h/s?protocol=tcps&wallet_location=%22", "h/s?ssl_server_dn_match=on",
	} {
		_, err := openStandIn(t, fakeoracle.New(), place)
		require.Equal(t, errcode.InvalidURL, errcode.Of(err), place)
	}
}

func TestAStatementsPasswordGoesToAnotherMachineOnlyByANamedProtocol(t *testing.T) {
	for place, refused := range map[string]bool{
		"db.example/s": true, "db.example/s?protocol=tcp": false, "db.example/s?protocol=tcps": false,
		"localhost/s": false, "[::1]/s": false, "/?connect=A": false,
	} {
		session, err := openStandIn(t, fakeoracle.New(), place)
		require.NoError(t, err)
		_, err = session.Exec(t.Context(), "ALTER USER ann IDENTIFIED BY hush")
		require.Equal(t, refused, errcode.CleartextPassword.Is(err), "%s: %v", place, err)
	}
}
