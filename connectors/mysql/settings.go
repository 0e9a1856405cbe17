package mysql

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

const defaultPort = 3306

var options = []connectors.Option{
	{
		Name: "sslmode", Label: "TLS", Choices: []string{"prefer", "disable", "require", "verify-ca", "verify-full"},
		Initial: "verify-full",
		Help:    "verify-full checks the server's certificate and its name, and verify-ca only the certificate. The others check nothing.",
		ChoiceLabels: map[string]string{
			"prefer": "If the server has it (prefer)", "disable": "Off (disable)",
			"require": "On, with no check (require)", "verify-ca": "Check the certificate (verify-ca)",
			"verify-full": "Check the certificate and the name (verify-full)",
		},
	},
	{
		Name: "sslrootcert", Label: "CA certificate file", File: true,
		Help: "For verify-full and verify-ca, a PEM file. Empty trusts the system's authorities.",
	},
	{
		Name: "zero_dates", Label: "Zero dates", Choices: []string{"keep", "null"},
		Help:         "How 0000-00-00 is read. If it is kept, a target that cannot hold it rejects the row.",
		ChoiceLabels: map[string]string{"keep": "Keep them", "null": "Read them as NULL"},
	},
}

// urlOptions are seldom needed, so the form does not offer them.
var urlOptions = []connectors.Option{
	{Name: "socket"}, {Name: "sslcert"}, {Name: "sslkey"},
	{Name: "load_data", Choices: []string{"on", "off"}},
	{Name: "snapshot_lock", Choices: []string{"on", "off"}},
	{Name: "commit_log", Choices: []string{"on", "off"}},
}

// settings are what an Endpoint says.
type settings struct {
	network, address, host   string
	user, password, database string
	tls                      tlsSettings
	dial                     dialFunc

	readOnly         bool
	zeroDatesAreNull bool
	usesLoadData     bool
	locksForSnapshot bool
	logsCommits      bool
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// parseSettings never quotes the URL, which holds the password.
func parseSettings(endpoint connectors.Endpoint) (*settings, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("the URL must look like mysql://user:password@host:port/database")
	}

	given := withOwnOptions(address.Query())
	if err := connectors.CheckOptions("a MySQL connection", slices.Concat(options, urlOptions), given); err != nil {
		return nil, err
	}

	s := &settings{
		network: "tcp", host: cmp.Or(address.Hostname(), "localhost"), dial: new(net.Dialer).DialContext,
		user: address.User.Username(), database: strings.TrimPrefix(address.Path, "/"),
		tls: tlsSettings{
			mode: cmp.Or(given.Get("sslmode"), "prefer"), caFile: given.Get("sslrootcert"),
			certificateFile: given.Get("sslcert"), keyFile: given.Get("sslkey"),
		},
		readOnly:         endpoint.ReadOnly,
		zeroDatesAreNull: given.Get("zero_dates") == "null",
		usesLoadData:     given.Get("load_data") != "off",
		locksForSnapshot: given.Get("snapshot_lock") != "off",
		logsCommits:      given.Get("commit_log") != "off",
	}
	s.password, _ = address.User.Password()
	s.address = net.JoinHostPort(s.host, cmp.Or(address.Port(), strconv.Itoa(defaultPort)))
	if socket := given.Get("socket"); socket != "" {
		s.network = "unix"
		s.address = socket
	}
	if endpoint.Tunnel != nil {
		s.dial = endpoint.Tunnel.DialContext
	}

	return s, nil
}
