package oracle

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
)

// securityOf returns the SECURITY part of a connect descriptor, or nothing.
func securityOf(protocol string, query url.Values) (string, error) {
	nameCheck := cmp.Or(query.Get("ssl_server_dn_match"), nameChecks[0])
	wallet := query.Get("wallet_location")
	switch {
	case !slices.Contains(nameChecks, nameCheck):
		return "", errcode.InvalidURL.Errorf("ssl_server_dn_match is auto, yes or no, not %q", nameCheck)
	case wallet != "" && protocol != "tcps":
		return "", errcode.InvalidURL.Errorf("wallet_location applies only with protocol=tcps")
	case strings.Contains(wallet, `"`):
		return "", errcode.InvalidURL.Errorf("wallet_location cannot hold a double quote")
	}

	var parts string
	if protocol == "tcps" && nameCheck != "auto" {
		parts = "(SSL_SERVER_DN_MATCH=" + strings.ToUpper(nameCheck) + ")"
	}
	if wallet != "" {
		parts += `(MY_WALLET_DIRECTORY="` + wallet + `")`
	}
	if parts == "" {
		return "", nil
	}

	return "(SECURITY=" + parts + ")", nil
}

// exposureOf matters only to statements, since Oracle's login never sends the password itself.
// A connect string or an alias names its own protocol.
func exposureOf(checkedURL, server string) cleartext.Exposure {
	address, _ := url.Parse(checkedURL)
	query := address.Query()
	if query.Get("protocol") != "" || query.Get("connect") != "" || cleartext.IsLocalHost(address.Hostname()) {
		return cleartext.Exposure{}
	}
	return cleartext.Exposure{Server: server, Off: "protocol=tcp"}
}
