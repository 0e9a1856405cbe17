package redshift

import (
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/internal/message"
)

// settings are a connection's URL, understood.
type settings struct {
	url         string // as pgconn takes it
	user        string
	application string
	errorWait   time.Duration
}

// javaOnly are the parameters that tune AWS's JDBC driver, and mean nothing to the server.
var javaOnly = strings.Fields(`tcpkeepalive tcpkeepaliveminutes sockettimeout loglevel logpath dsiloglevel defaultrowfetchsize blockingrowsmode
	enablefetchringbuffer fetchringbuffersize rewritebatchedinserts rewritebatchedinsertssize databasemetadatacurrentdbonly opensourcesubprotocoloverride`)

// readSettings takes both PostgreSQL's parameters and those of a JDBC URL, in any letter case.
func readSettings(text string) (settings, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.User.Username() == "" {
		return settings{}, message.InvalidURL.Errorf("a Redshift connection needs a host and a user, as in redshift://user:password@host:5439/database")
	}
	s := settings{user: address.User.Username(), application: "stevedore", errorWait: 30 * time.Second}
	passed, mode := url.Values{}, "verify-full"
	for name, values := range address.Query() {
		switch lower, value := strings.ToLower(name), values[0]; {
		case lower == "sslmode":
			passed.Set(lower, strings.ToLower(value))
		case lower == "sslrootcert":
			passed.Set(lower, value)
		case lower == "ssl" && strings.EqualFold(value, "false"):
			mode = "disable"
		case lower == "connect_timeout", lower == "connecttimeout", lower == "logintimeout":
			passed.Set("connect_timeout", value)
		case lower == "application_name", lower == "applicationname":
			s.application = value
		case lower == "error_wait":
			if s.errorWait, err = time.ParseDuration(value + "s"); err != nil || s.errorWait < 0 {
				return settings{}, message.InvalidURL.Errorf("error_wait must be a number of seconds, not %q", value)
			}
		case lower != "ssl" && !slices.Contains(javaOnly, lower):
			return settings{}, message.InvalidURL.Errorf("a Redshift connection has no option %q; remove it, or use sslmode, sslrootcert, connect_timeout, application_name or error_wait", name)
		}
	}
	if !passed.Has("sslmode") {
		passed.Set("sslmode", mode)
	}
	if address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(defaultPort))
	}
	if len(address.Path) <= 1 {
		address.Path = "/dev" // every cluster starts with it
	}
	address.Scheme, address.RawQuery = "postgres", strings.ReplaceAll(passed.Encode(), "+", "%20")
	s.url = address.String()
	return s, nil
}
