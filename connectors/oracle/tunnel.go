package oracle

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/forward"
)

// forwardedDescriptor returns a connect string that leads through the tunnel. Oracle's client makes its own sockets.
func forwardedDescriptor(ctx context.Context, endpoint connectors.Endpoint) (connectString string, release func(), err error) {
	address, _ := url.Parse(endpoint.URL) // it has been checked
	query := address.Query()
	if query.Get("connect") != "" {
		return "", nil, errcode.InvalidURL.Errorf("a connect string would lead past the tunnel; give a host and a service")
	}
	if query.Get("protocol") == "tcps" && query.Get("ssl_server_dn_match") != "no" {
		return "", nil, errcode.InvalidURL.Errorf(
			"through a tunnel, Oracle's client cannot check the server's name; set ssl_server_dn_match=no, or protocol=tcp")
	}

	port, err := forward.Open(ctx, endpoint.Tunnel, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), strconv.Itoa(defaultPort))))
	if err != nil {
		return "", nil, err
	}

	address.Host = port.Address
	connectString, _ = descriptor(address, strings.TrimPrefix(address.Path, "/")) // only the host differs from what was checked
	return connectString, port.Release, nil
}
