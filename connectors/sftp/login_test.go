package sftp_test

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	pkgsftp "github.com/pkg/sftp"
	"github.com/skeema/knownhosts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/sftp"
	"stevedore/internal/testkit/testssh"
)

// TestMain keeps the tests from the keys and the agent of whoever runs them.
func TestMain(m *testing.M) {
	_ = os.Setenv("HOME", os.DevNull)
	_ = os.Unsetenv("SSH_AUTH_SOCK")
	m.Run()
}

func check(t *testing.T, endpoint connectors.Endpoint) error {
	store, err := open(t, endpoint)
	if err != nil {
		return err
	}
	_, err = store.Check(t.Context())
	return err
}

func checkURL(t *testing.T, url string) error { return check(t, connectors.Endpoint{URL: url}) }

func withPassword(address, password string) string {
	return strings.Replace(address, "@", ":"+password+"@", 1)
}

func listen(t *testing.T, network, address string, serve func(net.Conn)) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func TestAnUnknownServerIsRefusedUnlessTheUserTrustsIt(t *testing.T) {
	server := testssh.Start(t)
	file := write(t, filepath.Join(t.TempDir(), "known_hosts"), "# a last line with no end")
	endpoint := connectors.Endpoint{URL: server.URLWith(url.Values{"key_file": {server.KeyFile}, "known_hosts": {file}})}
	fingerprint := ssh.FingerprintSHA256(server.HostKeys[0])

	err := check(t, endpoint)
	requireKind(t, errcode.UnknownHostKey, err)
	assert.ErrorContains(t, err, "host_key="+fingerprint)

	var asked []string
	answer := false
	endpoint.TrustHost = func(_ context.Context, key connectors.HostKey) bool {
		asked = append(asked, key.Fingerprint)
		return answer
	}
	requireKind(t, errcode.UnknownHostKey, check(t, endpoint))

	answer = true
	require.NoError(t, check(t, endpoint))
	require.NoError(t, check(t, endpoint))
	assert.Equal(t, []string{fingerprint, fingerprint}, asked, "it is not asked again once it is trusted")
}

func TestAChangedKeyIsRefusedWithoutAQuestion(t *testing.T) {
	server := testssh.Start(t)
	write(t, server.KnownHosts, knownhosts.Line([]string{server.Address}, testssh.PublicKey(t, testssh.NewKey(t))))
	err := check(t, connectors.Endpoint{URL: server.URL(), TrustHost: func(context.Context, connectors.HostKey) bool { return true }})
	requireKind(t, errcode.ChangedHostKey, err)
	assert.ErrorContains(t, err, "ssh-keygen")
}

func TestAServerIsKnownByAnyOfItsKeys(t *testing.T) {
	server := testssh.Start(t)
	pinned := func(fingerprint string) string {
		return server.URLWith(url.Values{"key_file": {server.KeyFile}}) + "&host_key=" + fingerprint // as typed, with any +
	}

	for _, key := range server.HostKeys {
		write(t, server.KnownHosts, knownhosts.Line([]string{server.Address}, key))
		assert.NoError(t, checkURL(t, server.URL()), key.Type())
		assert.NoError(t, checkURL(t, pinned(ssh.FingerprintSHA256(key))), key.Type())
	}

	requireKind(t, errcode.ChangedHostKey, checkURL(t, pinned(ssh.FingerprintSHA256(testssh.PublicKey(t, testssh.NewKey(t))))))
}

func TestLoginsByKeyAndAgent(t *testing.T) {
	server := testssh.Start(t)
	withoutKey := server.URLWith(url.Values{"known_hosts": {server.KnownHosts}})
	requireKind(t, errcode.LoginFailed, checkURL(t, withoutKey))

	write(t, server.KeyFile, testssh.PrivateKey(t, testssh.NewKey(t), ""))
	requireKind(t, errcode.LoginFailed, checkURL(t, server.URL()))

	write(t, server.KeyFile, string(ssh.MarshalAuthorizedKey(testssh.PublicKey(t, server.UserKey))))
	assert.ErrorContains(t, checkURL(t, server.URL()), "without .pub")

	write(t, server.KeyFile, testssh.PrivateKey(t, server.UserKey, "sesame"))
	assert.ErrorContains(t, checkURL(t, server.URL()), "has a passphrase")
	assert.ErrorContains(t, checkURL(t, withPassword(server.URL(), "barley")), "not the passphrase")
	assert.NoError(t, checkURL(t, withPassword(server.URL(), "sesame")))

	keyring := agent.NewKeyring()
	require.NoError(t, keyring.Add(agent.AddedKey{PrivateKey: server.UserKey}))
	serveAgent := func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) }
	t.Setenv("SSH_AUTH_SOCK", listen(t, "unix", filepath.Join(t.TempDir(), "a"), serveAgent))
	assert.NoError(t, checkURL(t, withoutKey))
	assert.NoError(t, checkURL(t, server.URL()), "the agent holds the key unlocked")
}

// passwordServer stands in for OpenSSH, which checks passwords only against the machine's accounts.
func passwordServer(t *testing.T, config *ssh.ServerConfig) string {
	key, err := ssh.NewSignerFromSigner(testssh.NewKey(t))
	require.NoError(t, err)
	config.AddHostKey(key)

	address := listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for asked := range channels {
			channel, requests, _ := asked.Accept()
			_ = (<-requests).Reply(true, nil)
			go func() { _ = pkgsftp.NewRequestServer(channel, pkgsftp.InMemHandler()).Serve() }()
		}
	})
	return "sftp://ann@" + address + "?host_key=" + ssh.FingerprintSHA256(key.PublicKey())
}

func TestLoginsByPassword(t *testing.T) {
	var sent atomic.Int64
	accept := func(password string) (*ssh.Permissions, error) {
		sent.Add(1)
		if password != "sesame" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}

	for _, config := range []*ssh.ServerConfig{
		{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return accept(string(password)) }},
		{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password:"}, []bool{false})
			if err != nil {
				return nil, err
			}
			return accept(answers[0])
		}},
	} {
		address := passwordServer(t, config)
		assert.NoError(t, checkURL(t, withPassword(address, "sesame")))
		requireKind(t, errcode.LoginFailed, checkURL(t, withPassword(address, "barley")))

		sent.Store(0)
		locked := write(t, filepath.Join(t.TempDir(), "key"), testssh.PrivateKey(t, testssh.NewKey(t), "sesame"))
		requireKind(t, errcode.LoginFailed, checkURL(t, withPassword(address, "sesame")+"&key_file="+url.QueryEscape(locked)))
		requireKind(t, errcode.ChangedHostKey, checkURL(t, withPassword(address, "sesame")+"x"))
		assert.Zero(t, sent.Load(), "neither a key's passphrase, nor a password for another server, may be sent")
	}
}

func TestALoginToAServerThatSaysNothingCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address := listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		cancel()
		<-t.Context().Done()
		_ = conn.Close()
	})

	_, err := sftp.Driver().OpenStore(ctx, connectors.Endpoint{URL: "sftp://ann:x@" + address + "?host_key=x"})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAServerWithoutSFTPStillServesAsATunnel(t *testing.T) {
	reached, err := mustOpen(t, testssh.Start(t, "Subsystem other /bin/false").URL()).Check(t.Context())
	require.NoError(t, err)
	assert.Contains(t, reached, "tunnels only")
}
