// Package connurl reads and writes the URLs of connections, also in their JDBC forms. It connects to nothing.
package connurl

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"stevedore/internal/expr/template"
)

// Address is a connection's URL in parts, as its form shows them. Any part may hold ${env:NAME}.
type Address struct {
	Kind string // the driver's
	Path string // of a file database; the other parts are then empty

	Host, Port, Database string
	User, Password       string
	Options              map[string]string
}

// URL puts the parts together again.
func (a Address) URL() string {
	if a.Path != "" {
		return a.Kind + ":" + a.Path
	}

	var hidden placeholders
	a = a.Map(hidden.hide)
	query := url.Values{}
	for name, value := range a.Options {
		if value != "" {
			query.Set(name, value)
		}
	}

	host := strings.TrimSuffix(net.JoinHostPort(a.Host, a.Port), ":")
	whole := url.URL{Scheme: a.Kind, Host: host, Path: "/" + a.Database, RawQuery: query.Encode()}
	if unescaped, err := url.PathUnescape(whole.Path); err == nil && isWeb(a.Kind) {
		whole.Path, whole.RawPath = unescaped, whole.Path
	}
	if a.Password != "" {
		whole.User = url.UserPassword(a.User, a.Password)
	} else if a.User != "" {
		whole.User = url.User(a.User)
	}

	return hidden.restore(whole.String())
}

// Map returns a copy in which each part but the kind has been changed.
func (a Address) Map(change func(string) string) Address {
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

// IsEnvReference tells whether a text is one ${env:NAME}, and nothing else.
func IsEnvReference(text string) bool { return text != "" && envReference.FindString(text) == text }

// ExpandEnv fills in each ${env:NAME}. One that cannot be looked up is left empty, and the first such error is returned.
func (a Address) ExpandEnv(lookup template.Lookup) (expanded Address, err error) {
	expanded = a.Map(func(part string) string {
		return envReference.ReplaceAllStringFunc(part, func(reference string) string {
			value, lookupErr := lookup(reference[len("${") : len(reference)-len("}")])
			err = cmp.Or(err, lookupErr)
			return value.Text
		})
	})
	return expanded, err
}

// placeholders swaps each ${env:NAME} for digits, which pass through a URL's every part unchanged, and back.
type placeholders []string

func (p *placeholders) hide(text string) string {
	return envReference.ReplaceAllStringFunc(text, func(reference string) string {
		placeholder := fmt.Sprintf("7319046582%04d", len(*p))
		*p = append(*p, placeholder, reference)
		return placeholder
	})
}

func (p *placeholders) restore(text string) string { return strings.NewReplacer(*p...).Replace(text) }
