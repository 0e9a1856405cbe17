// Package smtp sends mail through a server, with STARTTLS or over TLS from the start.
package smtp

import (
	"context"

	"stevedore/connectors"
)

// Drivers returns one driver for each scheme.
func Drivers() []connectors.Driver {
	return []connectors.Driver{
		driver("smtp", "Mail (SMTP)", submissionPort, fromOption, tlsOption, caFileOption, timeoutOption),
		driver("smtps", "Mail (SMTP over TLS)", submissionTLSPort, fromOption, caFileOption, timeoutOption),
	}
}

func driver(scheme, title string, port int, options ...connectors.Option) connectors.Driver {
	return connectors.Driver{
		Kind: scheme, Title: title, DefaultPort: port, Options: options,
		Labels:       connectors.Labels{Database: connectors.Unused},
		Capabilities: []connectors.Capability{connectors.SendsMail, connectors.TakesMessages},
		OpenService: func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Service, error) {
			settings, err := parseURL(endpoint.URL, port, options)
			if err != nil {
				return nil, err
			}
			return open(ctx, settings)
		},
	}
}
