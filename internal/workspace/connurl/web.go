package connurl

import (
	"net/url"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/secret"
)

// The path and the query of a web API's URL belong to its server, so they are kept as they are written:
// the Database has its escapes, and the option "query" has every parameter that is not an option.

func isWeb(kind string) bool { return kind == "http" || kind == "https" }

// isMisreadWebURL is isMisread where the path or the query may hold an @, as /users/@me does.
func isMisreadWebURL(parsed *url.URL) bool {
	mayBeCutPassword := parsed.User != nil || parsed.Port() != ""
	hasAt := strings.Contains(parsed.EscapedPath(), "@") || parsed.Path == "" && strings.Contains(firstName(parsed.RawQuery), "@")
	return parsed.Opaque != "" || parsed.Fragment != "" || mayBeCutPassword && hasAt
}

func firstName(query string) string {
	name, _, _ := strings.Cut(query, "=")
	return name
}

func webAddress(parsed *url.URL, driver *connectors.Driver, hidden placeholders) (Address, error) {
	password, _ := parsed.User.Password()
	address := Address{
		Kind: driver.Kind, Host: parsed.Hostname(), Port: parsed.Port(), Database: strings.TrimPrefix(parsed.EscapedPath(), "/"),
		User: parsed.User.Username(), Password: password, Options: map[string]string{},
	}

	options := parsed.Query()
	var others []string
	for parameter := range strings.SplitSeq(parsed.RawQuery, "&") {
		name := firstName(parameter)
		isOption := slices.ContainsFunc(driver.Options, func(option connectors.Option) bool { return option.Name == name })
		switch {
		case name == "query":
			others = append(others, strings.Split(options.Get(name), "&")...)
		case isOption:
			address.Options[name] = options.Get(name)
		case parameter != "":
			others = append(others, parameter)
		}
	}

	others, err := address.takeKey(others, hidden)
	if len(others) > 0 {
		address.Options["query"] = strings.Join(others, "&")
	}
	return address.Map(hidden.restore), err
}

// takeKey makes a key among the parameters the password, so that it goes to the keyring, and returns the others.
func (a *Address) takeKey(parameters []string, hidden placeholders) (others []string, err error) {
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		hasLogin := a.User != "" || a.Password != "" || a.Options["auth"] != ""
		switch {
		case value == "" || !secret.IsCredentialName(name) && name != "key":
			others = append(others, parameter)
		case !hasLogin:
			a.Password, err = url.QueryUnescape(value)
			a.Options["auth"] = "query"
			a.Options["key_name"] = name
		case name == "key" || IsEnvReference(hidden.restore(value)):
			others = append(others, parameter)
		default:
			return nil, errcode.InvalidURL.Errorf("the parameter %s is a secret besides the login; write it as ${env:NAME}", name)
		}

		if err != nil {
			return nil, errcode.InvalidURL.Errorf("the parameter %s has a %% that starts no escape; write it as %%25", name)
		}
	}
	return others, nil
}
