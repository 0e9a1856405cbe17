package vertica

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	vertigo "github.com/vertica/vertica-sql-go"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/forward"
)

const defaultPort = 5433

var options = []connectors.Option{
	{
		Name: "tlsmode", Label: "TLS", Choices: []string{"prefer", "none", "server", "server-strict"}, Initial: "server-strict",
		Help: "server-strict checks the server's certificate and its name. server insists on TLS, but checks nothing.",
		ChoiceLabels: map[string]string{
			"prefer": "If the server has it (prefer)", "none": "Off (none)",
			"server": "On, with no check (server)", "server-strict": "Check the certificate and the name (server-strict)",
		},
	},
	{
		Name: "tls_ca_file", Label: "CA certificate file", File: true,
		Help: "For server-strict, a PEM file to trust in place of the system's authorities.",
	},
	{
		Name: "backup_server_node", Label: "Backup hosts",
		Help: "Nodes to try in turn if the host does not answer, such as node2:5433,node3:5433.",
	},
	{
		Name: "connection_load_balance", Label: "Load balancing", Choices: []string{"0", "1"}, Help: "It lets the cluster choose the node.",
		ChoiceLabels: map[string]string{"0": "Off", "1": "On"},
	},
	{Name: "connect_timeout", Label: "Seconds to wait for each host", Help: "Empty is 15."},
	{Name: "workload", Label: "Workload", Help: "The workload name by which the cluster routes the session."},
	{
		Name: "floats", Label: "Reading floats", Choices: []string{"exact", "rounded"},
		Help: "exact has the server work out every bit of a FLOAT. rounded takes the 15 digits that it prints, " +
			"which changes most computed values.",
		ChoiceLabels: map[string]string{"exact": "Every bit (exact)", "rounded": "15 digits (rounded)"},
	},
}

// login is a connection's URL, checked.
type login struct {
	address *url.URL
	options url.Values
	nodes   []string // host:port, in the order to try them
	timeout time.Duration
	isLocal func(host string) bool
	tunnel  connectors.Tunnel // nil unless the nodes are reached through one
}

func parseLogin(text string) (login, error) {
	address, err := url.Parse(text) // its error would quote the password
	if err != nil || address.Hostname() == "" || address.User.Username() == "" {
		return login{}, errcode.InvalidURL.Errorf("the URL needs a user and a host, as in vertica://user:password@host:5433/database")
	}

	l := login{address: address, options: address.Query(), isLocal: cleartext.IsLocalHost}
	if err := checkOptions(l.options); err != nil {
		return login{}, err
	}

	seconds, err := strconv.ParseUint(cmp.Or(l.options.Get("connect_timeout"), "15"), 10, 16)
	if err != nil || seconds == 0 {
		return login{}, errcode.InvalidURL.Errorf("connect_timeout must be a whole number of seconds, from 1 to 65535")
	}

	l.timeout = time.Duration(seconds) * time.Second
	for _, node := range strings.Split(address.Host+","+l.options.Get("backup_server_node"), ",") {
		if host := (url.URL{Host: strings.TrimSpace(node)}); host.Host != "" {
			l.nodes = append(l.nodes, net.JoinHostPort(host.Hostname(), cmp.Or(host.Port(), strconv.Itoa(defaultPort))))
		}
	}

	return l, nil
}

func (l login) roundsFloats() bool { return l.options.Get("floats") == "rounded" }

func checkOptions(given url.Values) error {
	if err := connectors.CheckOptions("a Vertica connection", options, given); err != nil {
		return err
	}
	if given.Get("tls_ca_file") != "" && given.Get("tlsmode") != "server-strict" {
		return errcode.InvalidURL.Errorf("tls_ca_file applies only with tlsmode=server-strict")
	}

	return nil
}

// connect tries the nodes itself: the driver would wait minutes on a dead one, and check a backup's
// certificate against the first host's name.
func (l login) connect(ctx context.Context) (*conn, error) {
	silenceDriverLog()
	var failures []string
	for _, node := range l.nodes {
		opened, err := l.connectTo(ctx, node)
		refusal, refused := errors.AsType[*vertigo.VError](err)
		switch {
		case err == nil:
			return opened, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errcode.InvalidURL.Is(err), errcode.CleartextPassword.Is(err):
			return nil, err
		case refused && isAboutTheLogin(refusal):
			return nil, errcode.LoginFailed.Errorf("%s refused the login: %s; check the user, password and database",
				node, describe(refusal))
		case strings.Contains(err.Error(), unsupportedScheme):
			return nil, errcode.LoginFailed.Errorf("%s %s", node, whyUnsupported(err))
		}

		failures = append(failures, fmt.Sprintf("%s (%s)", node, whyUnreachable(err)))
	}

	return nil, errcode.Unreachable.Errorf(
		"cannot reach %s; check the host, the port and the TLS mode, and that the node is up", strings.Join(failures, " or "))
}

func (l login) connectTo(ctx context.Context, node string) (_ *conn, err error) {
	c := &conn{node: node}
	tlsMode := cmp.Or(l.options.Get("tlsmode"), "prefer")
	if tlsMode == "prefer" {
		tlsMode, c.exposure, err = l.chooseTLS(ctx, node)
		if err != nil {
			return nil, err
		}
	}

	c.driver, err = l.openDriver(ctx, node, tlsMode)
	return c, err
}

func (l login) openDriver(ctx context.Context, node, tlsMode string) (driver.Conn, error) {
	dialled := node
	if l.tunnel != nil {
		port, err := forward.Open(ctx, l.tunnel, node)
		if err != nil {
			return nil, err
		}
		defer port.Release()
		dialled = port.Address
	}

	dsn, err := l.dsn(node, dialled, tlsMode)
	if err != nil {
		return nil, err
	}
	return openWithin(ctx, dsn, l.timeout)
}

// isAboutTheLogin tells a refusal that every node would repeat from one of a node that is starting up or full.
func isAboutTheLogin(refusal *vertigo.VError) bool {
	return !strings.HasPrefix(refusal.SQLState, "57") && !strings.HasPrefix(refusal.SQLState, "53")
}

// unsupportedScheme is how the driver reports a step of the login that it does not know. The step's code follows.
const unsupportedScheme = "unsupported authentication scheme: "

func whyUnsupported(err error) string {
	const changePassword, gracePeriod = "9", "11"
	_, code, _ := strings.Cut(err.Error(), unsupportedScheme)
	if code == changePassword || code == gracePeriod {
		return "says that the password has expired, or is in its grace period; change the password, as with vsql, and connect again"
	}
	return "asks for a kind of login that is not supported, such as Kerberos (code " + code + "); have this user log in by password"
}

// whyUnreachable takes the cause from the end of the driver's account of a failed dial, or names the
// option that would fix a fault of TLS.
func whyUnreachable(err error) string {
	text := err.Error()
	switch {
	case strings.Contains(text, "\n"):
		return text[strings.LastIndex(text, ": ")+len(": "):]
	case strings.Contains(text, "unknown authority"):
		return text + "; name the file of its CA certificate in tls_ca_file"
	case strings.Contains(text, "TLS is not enabled"):
		return text + "; set tlsmode=none if you trust the network"
	case strings.Contains(text, "tls: ") && !strings.Contains(text, "certificate"):
		return text + "; an old server may offer no version or cipher of TLS that is still safe, " +
			"so set tlsmode=none if you trust the network"
	}

	return text
}

// dsn has the driver connect to one address, and check the certificate against the node's own name.
func (l login) dsn(node, dialled, tlsMode string) (string, error) {
	if path := l.options.Get("tls_ca_file"); path != "" || tlsMode == "server-strict" && dialled != node {
		var err error
		tlsMode, err = registerAuthority(path, node)
		if err != nil {
			return "", err
		}
	}

	settings := url.Values{
		"use_prepared_statements": {"0"}, "autocommit": {"0"}, "client_label": {"stevedore"}, "tlsmode": {tlsMode},
		"connection_load_balance": l.options["connection_load_balance"], "workload": l.options["workload"],
	}
	dsn := url.URL{Scheme: "vertica", User: l.address.User, Host: dialled, Path: l.address.Path, RawQuery: settings.Encode()}
	return dsn.String(), nil
}

// registerAuthority returns the driver's name for a TLS mode that trusts one file or, with no path, the system's authorities.
func registerAuthority(path, node string) (string, error) {
	host, _, _ := net.SplitHostPort(node)
	if path == "" {
		return "system " + host, vertigo.RegisterTLSConfig("system "+host, &tls.Config{ServerName: host})
	}

	certificates, err := os.ReadFile(path)
	if err != nil {
		return "", errcode.InvalidURL.Errorf("cannot read tls_ca_file: %w", err)
	}
	config := &tls.Config{ServerName: host, RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(certificates) {
		return "", errcode.InvalidURL.Errorf("tls_ca_file %s holds no certificate in PEM form", path)
	}
	name := fmt.Sprintf("%x", sha256.Sum256(append(certificates, host...)))
	return name, vertigo.RegisterTLSConfig(name, config)
}

func errNoAnswer(limit time.Duration) error { return fmt.Errorf("no answer in %s", limit) }
