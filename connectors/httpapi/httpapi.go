package httpapi

import "stevedore/connectors"

// Drivers returns one driver for each scheme.
func Drivers() []connectors.Driver { return nil }
