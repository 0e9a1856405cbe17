package smtp

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/mail"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/cafile"
)

const submissionPort, submissionTLSPort = 587, 465

var (
	fromOption = connectors.Option{
		Name: "from", Label: "Sender",
		Help: "Such as Loads <loads@example.com>. By default, the user if that is an address.",
	}
	tlsOption = connectors.Option{
		Name: "tls", Label: "STARTTLS", Choices: []string{"auto", "require", "disable"},
		ChoiceLabels: map[string]string{"auto": "Required, except on this machine", "require": "Always required", "disable": "Off"},
		Help:         "Where it is required, the server's certificate is checked.",
	}
	caFileOption = connectors.Option{
		Name: "ca_file", Label: "CA certificate", File: true,
		Help: "A PEM file, if the system does not trust the server's certificate.",
	}
	timeoutOption = connectors.Option{
		Name: "timeout", Label: "Time limit (s)",
		Help: "How long the server may be silent. The default is 60.",
	}
)

// encryption is how a connection gets its TLS.
type encryption int

const (
	implicitTLS      encryption = iota // from the first byte
	requiredStartTLS                   // a server without it is refused
	optionalStartTLS                   // for this machine, whose mail server seldom has a certificate that can be checked
	noTLS
)

// settings are what a URL says.
type settings struct {
	host, port     string
	user, password string
	from           *mail.Address
	encryption     encryption
	tls            *tls.Config
	timeout        time.Duration
}

func (s settings) server() string { return net.JoinHostPort(s.host, s.port) }

func parseURL(text string, defaultPort int, options []connectors.Option) (s settings, err error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || strings.Trim(parsed.Path, "/") != "" {
		return s, errcode.InvalidURL.Errorf("the URL must look like smtp://user:password@host:port?from=ADDRESS")
	}

	query := parsed.Query()
	if err := connectors.CheckOptions("a mail connection", options, query); err != nil {
		return s, err
	}

	s.host = parsed.Hostname()
	s.port = cmp.Or(parsed.Port(), strconv.Itoa(defaultPort))
	s.user = parsed.User.Username()
	s.password, _ = parsed.User.Password()
	s.encryption = encryptionOf(parsed)

	s.from, err = senderOf(query.Get("from"), s.user)
	if err != nil {
		return s, err
	}

	s.timeout, err = timeoutOf(query.Get("timeout"))
	if err != nil {
		return s, err
	}

	roots, err := cafile.Read(query.Get("ca_file"))
	s.tls = &tls.Config{ServerName: s.host, RootCAs: roots, InsecureSkipVerify: s.encryption == optionalStartTLS}
	return s, err
}

func encryptionOf(parsed *url.URL) encryption {
	query := parsed.Query()
	switch {
	case parsed.Scheme == "smtps":
		return implicitTLS
	case query.Get("tls") == "disable":
		return noTLS
	case query.Get("tls") == "require", query.Get("ca_file") != "", !cleartext.IsLocalHost(parsed.Hostname()):
		return requiredStartTLS
	}
	return optionalStartTLS
}

// senderOf prefers the user to an address of its own making, since most servers take only the account's own.
func senderOf(from, user string) (*mail.Address, error) {
	if from != "" {
		sender, err := mail.ParseAddress(from)
		if err != nil {
			return nil, errcode.InvalidURL.Errorf("from must be one address, such as loads@example.com, not %q", from)
		}
		return sender, nil
	}

	if sender, err := mail.ParseAddress(user); err == nil {
		return sender, nil
	}
	return &mail.Address{Name: "Stevedore", Address: "stevedore@" + machineName()}, nil
}

func machineName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
}

func timeoutOf(text string) (time.Duration, error) {
	const day = 24 * 60 * 60
	seconds, err := strconv.ParseFloat(cmp.Or(text, "60"), 64)
	isInRange := seconds > 0 && seconds <= day
	if err != nil || !isInRange {
		return 0, errcode.InvalidURL.Errorf("timeout must be a number of seconds above 0, and at most a day, not %q", text)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
