package workspace

import (
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/message"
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
	var jdbcOptions string
	if isJDBC {
		text, jdbcOptions, _ = strings.Cut(text, ";")
	}
	scheme, rest, _ := strings.Cut(text, ":")
	driver := t.Driver(scheme)
	if driver == nil || rest == "" {
		return Address{}, message.InvalidURL.Errorf("the URL must look like %s", t.urlForms())
	}
	if driver.File {
		return Address{Kind: driver.Kind, Path: strings.TrimPrefix(rest, "//")}, nil
	}
	var refs references
	parsed, err := url.Parse(refs.hide(text))
	if err != nil || parsed.Opaque != "" || parsed.Fragment != "" || strings.Contains(parsed.Path, "@") || parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return Address{}, message.InvalidURL.Errorf("the URL must look like %s://user:password@host:port/database, with any / ? # %% or space in the password written as %%2F %%3F %%23 %%25 or %%20", driver.Kind)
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

func (t Toolbox) urlForms() string {
	forms := make([]string, len(t.Drivers))
	for i, driver := range t.Drivers {
		if forms[i] = driver.Kind + "://user@host/database"; driver.File {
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
