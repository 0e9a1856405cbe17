// Package oracle connects to Oracle Database through Oracle Instant Client, and loads it with array binds.
package oracle

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/oraclient"
)

const defaultPort = 1521

var (
	protocols  = []string{"tcp", "tcps"}
	nameChecks = []string{"auto", "yes", "no"}
	options    = []connectors.Option{
		{
			Name: "protocol", Label: "Protocol", Choices: protocols, Initial: "tcps",
			Help:         "tcps encrypts with TLS, often on port 2484. A connect string names its own protocol.",
			ChoiceLabels: map[string]string{"tcp": "Not encrypted (tcp)", "tcps": "TLS (tcps)"},
		},
		{
			Name: "ssl_server_dn_match", Label: "Check the server's name", Choices: nameChecks, Initial: "yes",
			Help:         "For tcps, whether the certificate must name the host. auto leaves it to sqlnet.ora and the client library.",
			ChoiceLabels: map[string]string{"auto": "As the client is set up (auto)", "yes": "Yes", "no": "No"},
		},
		{
			Name: "wallet_location", Label: "Wallet folder",
			Help: "For tcps, the wallet that holds the CA certificate. Empty leaves it to sqlnet.ora.",
		},
		{Name: "connect", Label: "Connect string", Help: "A connect string or TNS alias, in place of the host, port and service."},
		{Name: "lib_dir", Label: "Client library folder", Help: "Where Oracle Instant Client is, if it is not on the library path."},
		{Name: "config_dir", Label: "Network settings folder", Help: "Where tnsnames.ora and sqlnet.ora are. Empty is TNS_ADMIN."},
	}
)

// Driver returns the driver of oracle:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "oracle", Title: "Oracle", DefaultPort: defaultPort, Labels: connectors.Labels{Database: "Service"},
		Capabilities: []connectors.Capability{connectors.BatchWrites, connectors.Tunnelling},
		Traits: connectors.Traits{
			Lacks:      []record.Kind{record.Boolean, record.Date, record.Time, record.TimeTZ, record.JSON},
			UpperNames: true, Integer: "NUMBER(10)", LargeText: "CLOB",
		},
		Options: options, Open: open, Probes: probes,
	}
}

// nlsSettings keep the machine's zone and locale out of every conversion that the server makes.
const nlsSettings = `ALTER SESSION SET TIME_ZONE = '+00:00' NLS_NUMERIC_CHARACTERS = '.,' NLS_CALENDAR = 'GREGORIAN' NLS_SORT = 'BINARY'
	NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF'
	NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'`

// serialDML lets a transaction write to a table twice, as replace does. Some services start with parallel DML on.
const serialDML = "ALTER SESSION DISABLE PARALLEL DML"

func open(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
	params, server, err := parseURL(endpoint.URL)
	if err != nil {
		return nil, err
	}

	if endpoint.Tunnel != nil {
		var release func()
		params.ConnectString, release, err = forwardedDescriptor(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		defer release()
	}

	conn, err := oraclient.Connect(ctx, params)
	if err != nil {
		return nil, connectError(ctx, server, params.LibDir, err)
	}

	c := &client{conn: conn, exposure: exposureOf(endpoint.URL, server)}
	s := &session{client: c, catalog: &catalog{client: c}, onNotice: endpoint.OnNotice}
	for _, setting := range []string{nlsSettings, serialDML} {
		if err := s.run(ctx, setting); err != nil {
			_ = s.Close()
			return nil, err
		}
	}

	return s, nil
}

// parseURL returns the driver's settings, and the server's name for messages.
func parseURL(text string) (params godror.ConnectionParams, server string, err error) {
	address, err := url.Parse(text)
	if err != nil { // it quotes the URL, password and all
		return params, "", errcode.InvalidURL.Errorf("the URL must look like oracle://user:password@host:port/service")
	}

	query := address.Query()
	for name := range query {
		if !slices.ContainsFunc(options, func(o connectors.Option) bool { return o.Name == name }) {
			return params, "", errcode.InvalidURL.Errorf("an Oracle connection has no option %q; "+
				"it has protocol, ssl_server_dn_match, wallet_location, connect, lib_dir and config_dir", name)
		}
	}

	password, _ := address.User.Password()
	params.Username = address.User.Username()
	params.Password = godror.NewPassword(password)
	params.LibDir = query.Get("lib_dir")
	params.ConfigDir = query.Get("config_dir")
	params.StandaloneConnection = godror.Bool(true)
	params.Timezone = time.UTC // the default is the server's, in which a wall clock can fall into a gap

	service := strings.TrimPrefix(address.Path, "/")
	params.ConnectString = query.Get("connect")
	if params.ConnectString == "" {
		params.ConnectString, err = descriptor(address, service)
		return params, address.Host + "/" + service, err
	}

	if address.Hostname() != "" || service != "" {
		err = errcode.InvalidURL.Errorf("give either a host and service or a connect string, not both")
	} else if query.Get("wallet_location") != "" {
		err = errcode.InvalidURL.Errorf("wallet_location does not apply to a connect string; name the wallet in that, or in sqlnet.ora")
	}

	return params, params.ConnectString, err
}

var plainWord = regexp.MustCompile(`^[\w.:$#%-]+$`)

func descriptor(address *url.URL, service string) (string, error) {
	protocol := cmp.Or(address.Query().Get("protocol"), protocols[0])
	host := address.Hostname()
	switch {
	case !slices.Contains(protocols, protocol):
		return "", errcode.InvalidURL.Errorf("the protocol is tcp or tcps, not %q", protocol)
	case !plainWord.MatchString(host) || !plainWord.MatchString(service):
		return "", errcode.InvalidURL.Errorf("the URL must name a host and a service, " +
			"as in oracle://user@host:1521/service, or an alias, as in oracle://user@/?connect=ALIAS")
	}

	security, err := securityOf(protocol, address.Query())
	// EXPIRE_TIME sends a probe every two minutes, which keeps a firewall from dropping an idle
	// connection, and finds one that is dead.
	return fmt.Sprintf(
		"(DESCRIPTION=(CONNECT_TIMEOUT=15)(EXPIRE_TIME=2)(ADDRESS=(PROTOCOL=%s)(HOST=%s)(PORT=%s))(CONNECT_DATA=(SERVICE_NAME=%s))%s)",
		protocol, host, cmp.Or(address.Port(), strconv.Itoa(defaultPort)), service, security), err
}
