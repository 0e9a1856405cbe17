package connurl

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"stevedore/connectors/errcode"
)

const oracleServer = `(?P<host>[\w.-]+|\[[[:xdigit:]:.]+\])(?::(?P<port>\d+))?`

var (
	oracleJDBC    = regexp.MustCompile(`(?s)^(?:thin|oci|oci8):(?:(?P<user>[^/@]*)(?:/(?P<password>"[^"]*"|.*))?)?@(?P<target>[^@]+)$`)
	oracleService = regexp.MustCompile(`^(?:(?P<protocol>(?i)tcps?):(?://)?|//)?` + oracleServer + `/(?P<service>[\w.$#-]+)$`)
	oracleSID     = regexp.MustCompile(`^(?://)?` + oracleServer + `:(?P<sid>[\w.$#-]+)$`)
)

// oracleParameters are the parameters of an Oracle JDBC URL that have an option here.
var oracleParameters = map[string]string{
	"tns_admin":            "config_dir",
	"oracle.net.tns_admin": "config_dir",
	"wallet_location":      "wallet_location",
	"ssl_server_dn_match":  "ssl_server_dn_match",
}

// parseOracleJDBC reads what follows jdbc:oracle:, such as thin:scott/tiger@//host:1521/service.
func parseOracleJDBC(text string) (Address, error) {
	var hidden placeholders
	parts := namedGroups(oracleJDBC, hidden.hide(text))
	if parts == nil {
		return Address{}, errcode.InvalidURL.Errorf("an Oracle JDBC URL must look like jdbc:oracle:thin:@//host:port/service, " +
			"jdbc:oracle:thin:@host:port:SID, or jdbc:oracle:thin:@ and a TNS alias or descriptor")
	}

	address := Address{Kind: "oracle", User: parts["user"], Password: strings.Trim(parts["password"], `"`), Options: map[string]string{}}
	target, parameters, _ := strings.Cut(strings.TrimSpace(parts["target"]), "?")
	if err := address.setOracleTarget(target); err != nil {
		return Address{}, err
	}
	if err := address.setOracleParameters(parameters); err != nil {
		return Address{}, err
	}

	return address.Map(hidden.restore), nil
}

func (a *Address) setOracleTarget(target string) error {
	service := namedGroups(oracleService, target)
	sid := namedGroups(oracleSID, target)
	switch {
	case strings.HasPrefix(strings.ToLower(target), "ldap://"), strings.HasPrefix(strings.ToLower(target), "ldaps://"):
		return errcode.InvalidURL.Errorf("the URL names an LDAP directory, which only JDBC reads in that form; " +
			"give the host and service, or an alias that ldap.ora resolves")
	case service != nil:
		a.Host = strings.Trim(service["host"], "[]")
		a.Port = service["port"]
		a.Database = service["service"]
		if service["protocol"] != "" {
			a.Options["protocol"] = strings.ToLower(service["protocol"])
		}
	case sid != nil && sid["port"] != "": // only a descriptor can name a SID
		a.Options["connect"] = fmt.Sprintf("(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=%s)(PORT=%s))(CONNECT_DATA=(SID=%s)))",
			strings.Trim(sid["host"], "[]"), sid["port"], sid["sid"])
	default: // an alias, a descriptor, or a longer Easy Connect string
		a.Options["connect"] = target
	}

	return nil
}

// setOracleParameters refuses what it does not know, since leaving it out might weaken the connection.
func (a *Address) setOracleParameters(parameters string) error {
	for _, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(parameter, "=")
		name = strings.ToLower(name)
		value = strings.Trim(value, `"`)
		option := oracleParameters[name]
		switch {
		case name == "user":
			a.User = value
		case name == "password":
			a.Password = value
		case option == "":
			return errcode.InvalidURL.Errorf("after its ?, an Oracle JDBC URL may have only TNS_ADMIN, wallet_location, " +
				"ssl_server_dn_match, user and password; put other settings in a descriptor or in sqlnet.ora")
		case option != "config_dir" && a.Options["connect"] != "":
			return errcode.InvalidURL.Errorf("%s goes only with a single host and a service; "+
				"put it in a descriptor or in sqlnet.ora", option)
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
