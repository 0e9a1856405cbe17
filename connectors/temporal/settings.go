package temporal

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/cafile"
)

const defaultPort = 7233

var options = []connectors.Option{
	{Name: "queue", Label: "Queue", Help: "The runs and the workers that name the same queue work together. The default is stevedore."},
	{
		Name: "store", Label: "Shared store",
		Help: "A folder, or an s3:// or sftp:// path, that the run and every worker can reach. " +
			"The default is .stevedore-work, in the project's folder or the worker's.",
	},
	{Name: "store_connection", Label: "Store's connection", Help: "The S3 or SFTP connection for that path."},
	{
		Name: "take_over", Label: "Take over after (s)",
		Help: "How long a worker may be silent before another gets its call. The default is 30.",
	},
	{
		Name: "tls", Label: "TLS", Choices: []string{"auto", "require", "disable"},
		ChoiceLabels: map[string]string{"auto": "Required, except on this machine", "require": "Always required", "disable": "Off"},
		Help:         "The server's certificate is always checked.",
	},
	{Name: "ca_file", Label: "CA certificate", File: true, FromProject: true,
		Help: "A PEM file, if the system does not trust the server's."},
	{Name: "cert_file", Label: "Client certificate", File: true, FromProject: true, Help: "A PEM file, for a server that asks for one."},
	{Name: "key_file", Label: "Client key", File: true, FromProject: true, Help: "The PEM file of that certificate's key."},
}

// settings are what a URL says.
type settings struct {
	server, namespace, name string
	apiKey                  string
	store, storeConnection  string
	takeOver                time.Duration
	tls                     *tls.Config // nil for none
}

func parseURL(text string) (s settings, err error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" {
		return s, errcode.InvalidURL.Errorf("the URL must look like temporal://host:port/namespace?queue=NAME")
	}

	query := parsed.Query()
	if err := connectors.CheckOptions("a Temporal connection", options, query); err != nil {
		return s, err
	}

	seconds, err := strconv.Atoi(cmp.Or(query.Get("take_over"), "30"))
	if err != nil || seconds < 2 || seconds > 3600 {
		return s, errcode.InvalidURL.Errorf("the option take_over must be a number of seconds from 2 to 3600")
	}

	s = settings{
		server:          net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), strconv.Itoa(defaultPort))),
		namespace:       cmp.Or(strings.Trim(parsed.Path, "/"), "default"),
		name:            cmp.Or(query.Get("queue"), "stevedore"),
		store:           cmp.Or(query.Get("store"), ".stevedore-work"),
		storeConnection: query.Get("store_connection"),
		takeOver:        time.Duration(seconds) * time.Second,
	}

	s.apiKey, _ = parsed.User.Password()
	if s.apiKey == "" && parsed.User.Username() != "" {
		return s, errcode.InvalidURL.Errorf("Temporal has no users; an API key goes in the password's place, as in temporal://:KEY@host")
	}

	s.tls, err = tlsConfig(parsed.Hostname(), query)
	return s, err
}

func tlsConfig(host string, query url.Values) (config *tls.Config, err error) {
	mode, certificate, key := query.Get("tls"), query.Get("cert_file"), query.Get("key_file")
	hasFiles := query.Get("ca_file") != "" || certificate != "" || key != ""
	if mode == "disable" || mode != "require" && !hasFiles && cleartext.IsLocalHost(host) {
		return nil, nil
	}

	config = &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	config.RootCAs, err = cafile.Read(query.Get("ca_file"))
	if err != nil || certificate == "" && key == "" {
		return config, err
	}

	own, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("cert_file and key_file must be the PEM files of a certificate and its key: %w", err)
	}
	config.Certificates = []tls.Certificate{own}
	return config, nil
}
