package connurl

import (
	"net/url"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Drivers are the kinds of connection that a program knows.
type Drivers []connectors.Driver

// Find returns the driver that takes a URL scheme, or nil.
func (d Drivers) Find(scheme string) *connectors.Driver {
	scheme = strings.ToLower(scheme)
	for i := range d {
		if d[i].Kind == scheme || slices.Contains(d[i].Aliases, scheme) {
			return &d[i]
		}
	}
	return nil
}

// UnknownFormError lists the forms of URL that the drivers take.
func (d Drivers) UnknownFormError() error {
	forms := make([]string, len(d))
	for i, driver := range d {
		forms[i] = driver.Kind + "://user@host/database"
		if driver.File {
			forms[i] = driver.Kind + ":PATH"
		}
	}
	return errcode.InvalidURL.Errorf("the URL must look like %s", strings.Join(forms, " or "))
}

// Parse reads a URL, or a JDBC URL. Its errors never quote the URL, which may hold a password.
func (d Drivers) Parse(text string) (Address, error) {
	text, isJDBC := strings.CutPrefix(strings.TrimSpace(text), "jdbc:")
	if isJDBC {
		return d.parseJDBC(text)
	}
	return d.parseURL(text, "")
}

// parseJDBC reads what follows "jdbc:".
func (d Drivers) parseJDBC(text string) (Address, error) {
	rest, isOracle := strings.CutPrefix(text, "oracle:")
	if isOracle && !strings.HasPrefix(rest, "//") && d.Find("oracle") != nil {
		return parseOracleJDBC(rest)
	}

	text, options, _ := strings.Cut(text, ";")
	if rest, isIAM := strings.CutPrefix(text, "redshift:iam://"); isIAM {
		text = "redshift://" + rest
		options += ";auth=iam"
	}
	return d.parseURL(text, options)
}

// parseURL also takes options as JDBC writes them: name=value, with semicolons between.
func (d Drivers) parseURL(text, jdbcOptions string) (Address, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	driver := d.Find(scheme)
	if driver == nil || rest == "" {
		return Address{}, d.UnknownFormError()
	}
	if driver.File {
		return Address{Kind: driver.Kind, Path: strings.TrimPrefix(rest, "//")}, nil
	}

	var hidden placeholders
	parsed, err := url.Parse(hidden.hide(text))
	if err == nil && isWeb(driver.Kind) && !isMisreadWebURL(parsed) {
		return webAddress(parsed, driver, hidden)
	}
	if err != nil || isWeb(driver.Kind) || isMisread(parsed, driver.Options) {
		return Address{}, errcode.InvalidURL.Errorf("the URL must look like %s://user:password@host:port/database, "+
			"with any / ? # %% or space in the user or password written as %%2F %%3F %%23 %%25 or %%20, "+
			"and a colon in the user as %%3A", driver.Kind)
	}

	password, _ := parsed.User.Password()
	address := Address{
		Kind:     driver.Kind,
		Host:     parsed.Hostname(),
		Port:     parsed.Port(),
		Database: strings.TrimPrefix(parsed.Path, "/"),
		User:     parsed.User.Username(),
		Password: password,
		Options:  map[string]string{},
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

	return address.Map(hidden.restore), nil
}

// isMisread tells whether a URL has no //, or has a password whose unescaped #, / or ? has ended the host too soon.
func isMisread(parsed *url.URL, options []connectors.Option) bool {
	atInPath := strings.Contains(parsed.Path, "@")
	// An option's own value may be an address, as in ?from=ann@example.com.
	first, _, _ := strings.Cut(parsed.RawQuery, "=")
	startsWithOption := slices.ContainsFunc(options, func(option connectors.Option) bool { return option.Name == first })
	atInQuery := parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") && !startsWithOption
	return parsed.Opaque != "" || parsed.Fragment != "" || atInPath || atInQuery
}
