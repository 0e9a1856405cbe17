package httpapi

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// address returns where a request goes. Queries are edited as text, since a signed URL must keep its order and escapes.
func (s *service) address(request connectors.HTTPRequest) (*url.URL, error) {
	if request.URL != nil {
		return s.followable(request.URL)
	}

	path, query, _ := strings.Cut(request.Path, "?")
	if strings.Contains(path, "://") {
		return nil, errcode.InvalidProperty.Errorf("the path is a whole URL; give only the part that follows %s", s.name(s.base))
	}

	whole := s.base.EscapedPath()
	if s.auth == authPath {
		whole = joinPath(whole, (&url.URL{Path: s.secret}).EscapedPath())
	}
	whole = joinPath(whole, escapeStrays(path))

	address := *s.base
	address.RawPath = whole
	address.Path, _ = url.PathUnescape(whole) // escapeStrays has left no bad escape
	address.RawQuery = overlay(address.RawQuery, escapeStrays(query))
	address.RawQuery = overlay(address.RawQuery, strings.ReplaceAll(request.Query.Encode(), "+", "%20"))
	return &address, nil
}

// followable checks an address that the server gave, and takes the connection's secret out of one to another origin.
func (s *service) followable(given *url.URL) (*url.URL, error) {
	address := *given
	address.User = nil
	address.RawQuery = escapeStrays(address.RawQuery)
	if !isWeb(&address) {
		return nil, errcode.RequestRefused.Errorf("the server points to %s, which is no http or https URL", s.name(given))
	}

	if s.base.Scheme == "https" && address.Scheme == "http" {
		if !strings.EqualFold(address.Host, s.base.Host) {
			return nil, errcode.RequestRefused.Errorf("the server points to %s, which has no TLS", s.name(given))
		}
		address.Scheme = "https" // a server behind a proxy often does not know that it is reached by TLS
	}
	if s.isOwnOrigin(&address) {
		return &address, nil
	}

	holdsSecret := func(parameter string) bool {
		_, value, _ := strings.Cut(parameter, "=")
		return s.login.isIn(value)
	}
	address.RawQuery = strings.Join(slices.DeleteFunc(parameters(address.RawQuery), holdsSecret), "&")
	if s.login.isIn(address.Path) {
		return nil, errcode.RequestRefused.Errorf("the server points to %s, which would give the secret to another origin", s.name(given))
	}
	return &address, nil
}

func (s *service) isOwnOrigin(address *url.URL) bool {
	return address.Scheme == s.base.Scheme && strings.EqualFold(address.Hostname(), s.base.Hostname()) && port(address) == port(s.base)
}

// name is an address for a message. It leaves out the query, which may hold a key or a signature.
func (s *service) name(address *url.URL) string {
	return s.Redact(address.Scheme + "://" + address.Host + address.EscapedPath())
}

func isWeb(address *url.URL) bool {
	return (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
}

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

func joinPath(base, rest string) string {
	if rest == "" {
		return base
	}
	return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(rest, "/")
}

// escapeStrays escapes what may not stand in a URL, such as a space, and keeps the escapes that are there.
func escapeStrays(text string) string {
	var out strings.Builder
	for i := range len(text) {
		c := text[i]
		isStray := c <= ' ' || c >= 0x7f || strings.IndexByte("\"#<>\\^`{|}", c) >= 0
		if c == '%' {
			_, err := url.PathUnescape(text[i:min(i+3, len(text))])
			isStray = err != nil
		}

		if isStray {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func parameters(query string) []string {
	return strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
}

func parameterName(parameter string) string {
	name, _, _ := strings.Cut(parameter, "=")
	if unescaped, err := url.QueryUnescape(name); err == nil {
		return unescaped
	}
	return name
}

func withoutParameter(query, name string) string {
	kept := slices.DeleteFunc(parameters(query), func(parameter string) bool { return parameterName(parameter) == name })
	return strings.Join(kept, "&")
}

// overlay adds parameters to a query, in place of those of the same names.
func overlay(query, added string) string {
	for _, parameter := range parameters(added) {
		query = withoutParameter(query, parameterName(parameter))
	}
	return strings.Join(slices.Concat(parameters(query), parameters(added)), "&")
}
