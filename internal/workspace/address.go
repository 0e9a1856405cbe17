package workspace

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Address is a connection's URL in parts, as its form shows them. Any part may hold ${env:NAME}.
type Address struct {
	Kind string // the driver's
	Path string // of a file database; the other parts are then empty

	Host, Port, Database string
	User, Password       string
	Options              map[string]string
}

// Driver returns the driver that takes a URL scheme, or nil.
func (t Toolbox) Driver(scheme string) *connectors.Driver {
	scheme = strings.ToLower(scheme)
	if i := slices.IndexFunc(t.Drivers, func(d connectors.Driver) bool { return d.Kind == scheme || slices.Contains(d.Aliases, scheme) }); i >= 0 {
		return &t.Drivers[i]
	}
	return nil
}

// ParseAddress reads a URL, or a JDBC URL. Its errors never quote the URL, which may hold a password.
func (t Toolbox) ParseAddress(text string) (Address, error) {
	text, isJDBC := strings.CutPrefix(strings.TrimSpace(text), "jdbc:")
	if rest, isOracle := strings.CutPrefix(text, "oracle:"); isJDBC && isOracle && !strings.HasPrefix(rest, "//") && t.Driver("oracle") != nil {
		return parseOracleJDBC(rest)
	}
	var jdbcOptions string
	if isJDBC {
		text, jdbcOptions, _ = strings.Cut(text, ";")
	}
	if rest, isIAM := strings.CutPrefix(text, "redshift:iam://"); isJDBC && isIAM {
		text = "redshift://" + rest
		jdbcOptions += ";auth=iam"
	}
	scheme, rest, _ := strings.Cut(text, ":")
	driver := t.Driver(scheme)
	if driver == nil || rest == "" {
		return Address{}, errcode.InvalidURL.Errorf("the URL must look like %s", t.urlForms())
	}
	if driver.File {
		return Address{Kind: driver.Kind, Path: strings.TrimPrefix(rest, "//")}, nil
	}
	var refs references
	parsed, err := url.Parse(refs.hide(text))
	if err != nil || parsed.Opaque != "" || parsed.Fragment != "" || strings.Contains(parsed.Path, "@") || parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return Address{}, errcode.InvalidURL.Errorf("the URL must look like %s://user:password@host:port/database, with any / ? # %% or space in the user or password written as %%2F %%3F %%23 %%25 or %%20, "+
			"and a colon in the user as %%3A", driver.Kind)
	}
	password, _ := parsed.User.Password()
	address := Address{
		Kind: driver.Kind, Host: parsed.Hostname(), Port: parsed.Port(), Database: strings.TrimPrefix(parsed.Path, "/"),
		User: parsed.User.Username(), Password: password, Options: map[string]string{},
	}
	query := parsed.Query()
	for option := range strings.SplitSeq(jdbcOptions, ";") {
		if name, value, found := strings.Cut(option, "="); found {
			query.Set(strings.TrimSpace(name), value)
		}
	}
	for name, values := range query {
		switch strings.ToLower(name) {
		case "user", "uid":
			address.User = values[0]
		case "password", "pwd":
			address.Password = values[0]
		default:
			address.Options[name] = values[0]
		}
	}
	return address.mapped(refs.show), nil
}

const oracleServer = `(?P<host>[\w.-]+|\[[[:xdigit:]:.]+\])(?::(?P<port>\d+))?`

var (
	oracleJDBC    = regexp.MustCompile(`(?s)^(?:thin|oci|oci8):(?:(?P<user>[^/@]*)(?:/(?P<password>"[^"]*"|.*))?)?@(?P<target>[^@]+)$`)
	oracleService = regexp.MustCompile(`^(?:(?P<protocol>(?i)tcps?):(?://)?|//)?` + oracleServer + `/(?P<service>[\w.$#-]+)$`)
	oracleSID     = regexp.MustCompile(`^(?://)?` + oracleServer + `:(?P<sid>[\w.$#-]+)$`)
)

// oracleParameters are the parameters of an Oracle JDBC URL that have an option here.
var oracleParameters = map[string]string{
	"tns_admin": "config_dir", "oracle.net.tns_admin": "config_dir", "wallet_location": "wallet_location", "ssl_server_dn_match": "ssl_server_dn_match",
}

// parseOracleJDBC reads what follows jdbc:oracle:, such as thin:scott/tiger@//host:1521/service.
func parseOracleJDBC(text string) (Address, error) {
	var refs references
	parts := namedGroups(oracleJDBC, refs.hide(text))
	if parts == nil {
		return Address{}, errcode.InvalidURL.Errorf("an Oracle JDBC URL must look like jdbc:oracle:thin:@//host:port/service, jdbc:oracle:thin:@host:port:SID, " +
			"or jdbc:oracle:thin:@ and a TNS alias or descriptor")
	}
	address := Address{Kind: "oracle", User: parts["user"], Password: strings.Trim(parts["password"], `"`), Options: map[string]string{}}
	target, parameters, _ := strings.Cut(strings.TrimSpace(parts["target"]), "?")
	if err := address.setOracleTarget(target); err != nil {
		return Address{}, err
	}
	if err := address.setOracleParameters(parameters); err != nil {
		return Address{}, err
	}
	return address.mapped(refs.show), nil
}

func (a *Address) setOracleTarget(target string) error {
	service := namedGroups(oracleService, target)
	sid := namedGroups(oracleSID, target)
	switch {
	case strings.HasPrefix(strings.ToLower(target), "ldap://"), strings.HasPrefix(strings.ToLower(target), "ldaps://"):
		return errcode.InvalidURL.Errorf("the URL names an LDAP directory, which only JDBC reads in that form; give the host and service, or an alias that ldap.ora resolves")
	case service != nil:
		a.Host = strings.Trim(service["host"], "[]")
		a.Port = service["port"]
		a.Database = service["service"]
		if service["protocol"] != "" {
			a.Options["protocol"] = strings.ToLower(service["protocol"])
		}
	case sid != nil && sid["port"] != "": // only a descriptor can name a SID
		a.Options["connect"] = fmt.Sprintf("(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=%s)(PORT=%s))(CONNECT_DATA=(SID=%s)))", strings.Trim(sid["host"], "[]"), sid["port"], sid["sid"])
	default: // an alias, a descriptor, or a longer Easy Connect string
		a.Options["connect"] = target
	}
	return nil
}

// setOracleParameters refuses what it does not know, since leaving it out might weaken the connection.
func (a *Address) setOracleParameters(parameters string) error {
	for _, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(parameter, "=")
		name, value = strings.ToLower(name), strings.Trim(value, `"`)
		option := oracleParameters[name]
		switch {
		case name == "user":
			a.User = value
		case name == "password":
			a.Password = value
		case option == "":
			return errcode.InvalidURL.Errorf("after its ?, an Oracle JDBC URL may have only TNS_ADMIN, wallet_location, ssl_server_dn_match, user and password; " +
				"put other settings in a descriptor or in sqlnet.ora")
		case option != "config_dir" && a.Options["connect"] != "":
			return errcode.InvalidURL.Errorf("%s goes only with a single host and a service; put it in a descriptor or in sqlnet.ora", option)
		case option == "ssl_server_dn_match":
			a.Options[option] = cmp.Or(yesOrNo[strings.ToLower(value)], strings.ToLower(value))
		default:
			a.Options[option] = value
		}
	}
	return nil
}

var yesOrNo = map[string]string{"true": "yes", "on": "yes", "false": "no", "off": "no"}

// namedGroups returns nil if the pattern does not match.
func namedGroups(pattern *regexp.Regexp, text string) map[string]string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	groups := map[string]string{}
	for i, name := range pattern.SubexpNames() {
		groups[name] = match[i]
	}
	return groups
}

func (t Toolbox) urlForms() string {
	forms := make([]string, len(t.Drivers))
	for i, driver := range t.Drivers {
		forms[i] = driver.Kind + "://user@host/database"
		if driver.File {
			forms[i] = driver.Kind + ":PATH"
		}
	}
	return strings.Join(forms, " or ")
}

// URL puts the parts together again.
func (a Address) URL() string {
	if a.Path != "" {
		return a.Kind + ":" + a.Path
	}
	var refs references
	a = a.mapped(refs.hide)
	query := url.Values{}
	for name, value := range a.Options {
		if value != "" {
			query.Set(name, value)
		}
	}
	whole := url.URL{Scheme: a.Kind, Host: strings.TrimSuffix(net.JoinHostPort(a.Host, a.Port), ":"), Path: "/" + a.Database, RawQuery: query.Encode()}
	if a.Password != "" {
		whole.User = url.UserPassword(a.User, a.Password)
	} else if a.User != "" {
		whole.User = url.User(a.User)
	}
	return refs.show(whole.String())
}

func (a Address) mapped(change func(string) string) Address {
	for _, part := range []*string{&a.Path, &a.Host, &a.Port, &a.Database, &a.User, &a.Password} {
		*part = change(*part)
	}
	options := map[string]string{}
	for name, value := range a.Options {
		options[name] = change(value)
	}
	a.Options = options
	return a
}

var envReference = regexp.MustCompile(`\$\{env:(\w+)\}`)

// references swaps each ${env:NAME} for digits, which pass through a URL's every part unchanged, and back.
type references []string

func (r *references) hide(text string) string {
	return envReference.ReplaceAllStringFunc(text, func(reference string) string {
		standIn := fmt.Sprintf("7319046582%04d", len(*r))
		*r = append(*r, standIn, reference)
		return standIn
	})
}

func (r *references) show(text string) string { return strings.NewReplacer(*r...).Replace(text) }
