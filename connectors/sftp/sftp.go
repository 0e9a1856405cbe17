// Package sftp connects to SSH servers: as stores of files, and as tunnels to the databases behind them.
package sftp

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

const defaultPort = 22

var options = []connectors.Option{
	{
		Name: "key_file", Label: "Private key file", File: true, FromProject: true,
		Help: "With neither a key nor a password, the SSH agent and the keys in ~/.ssh are tried.",
	},
	{
		Name: "known_hosts", Label: "Known hosts file", File: true, FromProject: true,
		Help: "It has the keys of the servers that you trust. Empty is ~/.ssh/known_hosts.",
	},
	{
		Name: "host_key", Label: "Server's fingerprint",
		Help: "Such as SHA256:Uu3…, as its owner gives it. It takes the place of the known hosts file.",
	},
	{
		Name: "transfers", Label: "Transfers", Choices: []string{"parallel", "serial"},
		Help:         "Some managed servers take only one request at a time.",
		ChoiceLabels: map[string]string{"parallel": "Many requests at once", "serial": "One request at a time"},
	},
}

// Driver returns the driver of sftp:// and ssh:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "sftp", Title: "SFTP or SSH", Aliases: []string{"ssh"}, DefaultPort: defaultPort, Options: slices.Clone(options),
		Labels:    connectors.Labels{Database: "Folder to browse", Password: "Password or passphrase"},
		OpenStore: openStore, NewTunnel: newTunnel,
	}
}

// settings are a connection's URL, checked.
type settings struct {
	host, address  string
	user, password string
	folder         string
	keyFile        string
	hostKeys       hostKeys
	isSerial       bool
}

// parseSettings never quotes the URL, which holds the password.
func parseSettings(endpoint connectors.Endpoint) (*settings, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil || address.Hostname() == "" {
		return nil, errcode.InvalidURL.Errorf("the URL must look like sftp://user@host:port?key_file=PATH")
	}

	given := address.Query()
	if err := connectors.CheckOptions("an SFTP connection", options, given); err != nil {
		return nil, err
	}

	s := &settings{
		host:     address.Host,
		address:  net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), strconv.Itoa(defaultPort))),
		user:     cmp.Or(address.User.Username(), localUser()),
		folder:   strings.Trim(address.Path, "/"),
		keyFile:  expandHome(given.Get("key_file")),
		isSerial: given.Get("transfers") == "serial",
		hostKeys: hostKeys{
			file:        expandHome(cmp.Or(given.Get("known_hosts"), "~/.ssh/known_hosts")),
			fingerprint: normalFingerprint(given.Get("host_key")),
			ask:         endpoint.TrustHost,
		},
	}
	s.password, _ = address.User.Password()
	return s, nil
}

func localUser() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	return current.Username[strings.LastIndex(current.Username, `\`)+1:] // Windows puts the domain first
}

func expandHome(path string) string {
	rest, isInHome := strings.CutPrefix(filepath.ToSlash(path), "~/")
	home, err := os.UserHomeDir()
	if !isInHome || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
