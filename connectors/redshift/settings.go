package redshift

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
)

var options = []connectors.Option{
	pgwire.TLSOption("verify-full", "verify-ca", "require", "disable"),
	pgwire.CAOption,
	{
		Name: "auth", Label: "Login", Choices: []string{"password", "iam"},
		Help:         "iam asks AWS for a temporary password at each login. Leave the user empty to log in as the IAM identity.",
		ChoiceLabels: map[string]string{"password": "With a password", "iam": "Through AWS (iam)"},
	},
	{Name: "profile", Label: "AWS profile", Help: "For iam. Empty is the environment, the default profile or the machine's role."},
	{Name: "cluster_id", Label: "Cluster", Help: "For iam, if the host is not the cluster's own name."},
	{Name: "workgroup", Label: "Serverless workgroup", Help: "For iam, if the host is not the workgroup's own name."},
	{Name: "region", Label: "Region", Help: "For iam. Empty is the one in the host's name, or else that of the AWS settings."},
	{
		Name: "timetz_offsets", Label: "TIMETZ offsets", Choices: []string{"keep", "utc"},
		Help:         "Redshift stores TIMETZ in UTC. keep rejects any other offset, and utc lets the time be shifted.",
		ChoiceLabels: map[string]string{"keep": "Reject other offsets (keep)", "utc": "Shift the time (utc)"},
	},
	{
		Name: "error_wait", Label: "Wait for error rows",
		Help: "The seconds that a COPY's error rows may take to show in the system views. Empty is 30.",
	},
}

// unlisted are the options that only a URL has.
var unlisted = []string{"connect_timeout", "application_name", "db_groups", "auto_create"}

// jdbcNames are the JDBC driver's names for those options, in lower case.
var jdbcNames = map[string]string{
	"connecttimeout": "connect_timeout", "logintimeout": "connect_timeout", "applicationname": "application_name",
	"clusterid": "cluster_id", "serverlessworkgroup": "workgroup", "dbgroups": "db_groups", "autocreate": "auto_create",
}

// jdbcOnly are the parameters that tune AWS's JDBC driver, and mean nothing to the server.
var jdbcOnly = strings.Fields(`tcpkeepalive tcpkeepaliveminutes sockettimeout loglevel logpath dsiloglevel
	defaultrowfetchsize blockingrowsmode enablefetchringbuffer fetchringbuffersize rewritebatchedinserts
	rewritebatchedinsertssize databasemetadatacurrentdbonly opensourcesubprotocoloverride`)

// settings are a connection's URL, understood.
type settings struct {
	url         string // as pgconn takes it
	user        string // as GRANT names it
	database    string
	iam         *iamLogin // nil for a password
	application string
	hasTimeout  bool
	shiftsTimes bool // a TIMETZ may be stored in UTC
	errorWait   time.Duration
}

var errNoHostOrUser = errcode.InvalidURL.Errorf(
	"a Redshift connection needs a host and a user, as in redshift://user:password@host:5439/database, or a host and auth=iam")

func readSettings(text string) (settings, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" {
		return settings{}, errNoHostOrUser
	}

	given, err := readOptions(address.Query())
	if err != nil {
		return settings{}, err
	}
	if address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(defaultPort))
	}
	if len(address.Path) <= 1 {
		address.Path = "/dev" // every cluster starts with it
	}

	s := settings{
		user: address.User.Username(), database: address.Path[1:], application: cmp.Or(given["application_name"], "stevedore"),
		hasTimeout: given["connect_timeout"] != "", shiftsTimes: given["timetz_offsets"] == "utc",
	}

	if !slices.Contains([]string{"", "keep", "utc"}, given["timetz_offsets"]) {
		return settings{}, errcode.InvalidURL.Errorf("timetz_offsets must be keep or utc, not %q", given["timetz_offsets"])
	}

	s.errorWait, err = time.ParseDuration(cmp.Or(given["error_wait"], "30") + "s")
	if err != nil || s.errorWait < 0 {
		return settings{}, errcode.InvalidURL.Errorf("error_wait must be a number of seconds, not %q", given["error_wait"])
	}

	s.iam, err = readIAMLogin(address, given)
	if err != nil {
		return settings{}, err
	}
	if s.iam == nil && s.user == "" {
		return settings{}, errNoHostOrUser
	}

	address.Scheme = "postgres"
	address.RawQuery = driverOptions(given)
	s.url = address.String()
	return s, nil
}

// readOptions takes both our own names and those of a JDBC URL, in any letter case.
func readOptions(query url.Values) (map[string]string, error) {
	var known []string
	for _, option := range options {
		known = append(known, option.Name)
	}

	known = append(known, unlisted...)

	given := map[string]string{}
	for written, values := range query {
		name := strings.ToLower(written)
		name = cmp.Or(jdbcNames[name], name)
		if !slices.Contains(known, name) && name != "ssl" && !slices.Contains(jdbcOnly, name) {
			return nil, errcode.InvalidURL.Errorf("a Redshift connection has no option %q; remove it, or use %s",
				written, strings.Join(known, ", "))
		}
		given[name] = values[0]
	}

	return given, nil
}

// driverOptions returns the part of the query that is for pgconn.
func driverOptions(given map[string]string) string {
	mode := "verify-full"
	if strings.EqualFold(given["ssl"], "false") {
		mode = "disable"
	}
	passed := url.Values{"sslmode": {cmp.Or(strings.ToLower(given["sslmode"]), mode)}}
	for _, name := range []string{"sslrootcert", "connect_timeout"} {
		if given[name] != "" {
			passed.Set(name, given[name])
		}
	}
	return strings.ReplaceAll(passed.Encode(), "+", "%20")
}
