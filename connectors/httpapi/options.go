package httpapi

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
)

// The choices of the option auth.
const (
	authAuto   = "auto"
	authNone   = "none"
	authBearer = "bearer"
	authHeader = "header"
	authQuery  = "query"
	authBasic  = "basic"
	authOAuth2 = "oauth2"
	authPath   = "path"
)

func onlyWith(auth ...string) connectors.OptionChoice {
	return connectors.OptionChoice{Name: "auth", Values: auth}
}

var (
	caFileOption = connectors.Option{Name: "ca_file", Label: "CA certificate", File: true,
		Help: "A PEM file of the authorities to trust, in place of the system's."}
	cleartextOption = connectors.Option{Name: "cleartext", Label: "Secret without TLS", Choices: []string{"refuse", "allow"},
		ChoiceLabels: map[string]string{"refuse": "Only to this machine", "allow": "To any machine"},
		Help:         "Anyone on the network can read a secret that is sent over HTTP."}
)

func options(security ...connectors.Option) []connectors.Option {
	login := []connectors.Option{
		{Name: "auth", Label: "Login", Help: "How the token, key or password is sent.",
			Choices: []string{authAuto, authNone, authBearer, authHeader, authQuery, authBasic, authOAuth2, authPath},
			ChoiceLabels: map[string]string{
				authAuto: "Basic with a user, bearer without", authNone: "None", authBearer: "Bearer token",
				authHeader: "Key in a header", authQuery: "Key in the query", authBasic: "Basic",
				authOAuth2: "OAuth2 client credentials", authPath: "Secret end of the path",
			}},
		{Name: "key_name", Label: "Key's name", OnlyWith: onlyWith(authHeader, authQuery),
			Help: "The header, X-API-Key by default, or the parameter, api_key by default."},
		{Name: "key_prefix", Label: "Word before the key", OnlyWith: onlyWith(authHeader),
			Help: "Such as Token, for Authorization: Token KEY."},
		{Name: "token_url", Label: "Token URL", OnlyWith: onlyWith(authOAuth2), Help: "Where the client ID and secret are sent."},
		{Name: "scope", Label: "Scopes", OnlyWith: onlyWith(authOAuth2), Help: "With spaces between them."},
		{Name: "audience", Label: "Audience", OnlyWith: onlyWith(authOAuth2), Help: "Some providers need it to issue a token."},
	}
	requests := []connectors.Option{
		{Name: "query", Label: "Parameters of every request", Help: "As in a URL, such as api-version=2&lang=en."},
		{Name: "check_path", Label: "Path to test", Help: "A path that needs the login and changes nothing, such as me. The test gets it."},
		{Name: "retries", Label: "Retries", Help: "How often a request is tried again; 5 by default."},
		{Name: "max_wait", Label: "Longest wait (s)", Help: "A longer Retry-After fails the request; 300 by default."},
		{Name: "timeout", Label: "Time limit (s)", Help: "How long the server may send nothing; 120 by default."},
	}
	return slices.Concat(login, security, requests)
}

// settings are a connection's URL in parts.
type settings struct {
	base *url.URL // with the parameters that are no options, and with no user

	auth, user, secret string
	keyName, keyPrefix string
	scope, audience    string
	tokenURL           *url.URL

	caFile, checkPath string
	retries           int
	maxWait, timeout  time.Duration
}

func parseSettings(text string) (settings, error) {
	base, err := url.Parse(text)
	if err != nil || base.Hostname() == "" {
		return settings{}, errcode.InvalidURL.Errorf("the URL must look like https://user:secret@host/path?auth=basic")
	}

	given := base.Query()
	s := settings{
		base: base, auth: cmp.Or(given.Get("auth"), authAuto), user: base.User.Username(),
		keyName: given.Get("key_name"), keyPrefix: given.Get("key_prefix"),
		scope: given.Get("scope"), audience: given.Get("audience"),
		caFile: given.Get("ca_file"), checkPath: given.Get("check_path"),
	}
	s.secret, _ = base.User.Password()
	base.User = nil

	for _, option := range options(caFileOption, cleartextOption) {
		value := given.Get(option.Name)
		if value != "" && option.Choices != nil && !slices.Contains(option.Choices, value) {
			return settings{}, errcode.InvalidURL.Errorf("the option %s must be one of %s", option.Name, strings.Join(option.Choices, ", "))
		}
		base.RawQuery = withoutParameter(base.RawQuery, option.Name)
	}

	base.RawQuery = overlay(base.RawQuery, escapeStrays(given.Get("query")))

	if err := s.readLimits(given); err != nil {
		return settings{}, err
	}
	if err := s.chooseLogin(given.Get("token_url")); err != nil {
		return settings{}, err
	}
	if given.Get("cleartext") == "allow" {
		return s, nil
	}
	return s, s.checkEncryption()
}

func (s *settings) readLimits(given url.Values) error {
	retries, retriesErr := wholeNumber(given, "retries", 5, 0)
	maxWait, maxWaitErr := wholeNumber(given, "max_wait", 300, 0)
	timeout, timeoutErr := wholeNumber(given, "timeout", 120, 1)

	s.retries = retries
	s.maxWait = time.Duration(maxWait) * time.Second
	s.timeout = time.Duration(timeout) * time.Second
	return cmp.Or(retriesErr, maxWaitErr, timeoutErr)
}

func wholeNumber(given url.Values, name string, usual, least int) (int, error) {
	if given.Get(name) == "" {
		return usual, nil
	}
	number, err := strconv.ParseInt(given.Get(name), 10, 32)
	if err != nil || int(number) < least {
		return 0, errcode.InvalidURL.Errorf("the option %s must be a whole number, %d or more", name, least)
	}
	return int(number), nil
}

// chooseLogin settles auth=auto, and checks that the login has its parts.
func (s *settings) chooseLogin(tokenURL string) error {
	if s.auth == authAuto {
		switch {
		case s.user != "":
			s.auth = authBasic
		case s.secret != "":
			s.auth = authBearer
		default:
			s.auth = authNone
		}
	}

	switch {
	case s.auth == authNone:
		s.secret = ""
	case s.secret == "":
		return errcode.InvalidURL.Errorf("the login %s needs a token, key or password; "+
			"give it as the URL's password, as in %s://:${env:TOKEN}@%s", s.auth, s.base.Scheme, s.base.Host)
	case strings.ContainsAny(s.secret, "\r\n"):
		return errcode.InvalidURL.Errorf("the connection's token, key or password holds a line break; remove it")
	case s.auth == authHeader:
		s.keyName = cmp.Or(s.keyName, "X-API-Key")
	case s.auth == authQuery:
		s.keyName = cmp.Or(s.keyName, "api_key")
	case s.auth == authOAuth2:
		return s.resolveTokenURL(tokenURL)
	}
	return nil
}

func (s *settings) resolveTokenURL(tokenURL string) error {
	address, err := s.base.Parse(tokenURL)
	if s.user == "" || tokenURL == "" || err != nil || !isWeb(address) {
		return errcode.InvalidURL.Errorf("the login oauth2 needs the client ID as the URL's user, and a URL as token_url")
	}
	s.tokenURL = address
	return nil
}

// checkEncryption refuses a login that would go to another machine without TLS.
func (s *settings) checkEncryption() error {
	if s.auth == authNone {
		return nil
	}
	if s.auth != authOAuth2 {
		return requireTLS(s.base)
	}
	return cmp.Or(requireTLS(s.base), requireTLS(s.tokenURL))
}

func requireTLS(address *url.URL) error {
	if address.Scheme == "https" || cleartext.IsLocalHost(address.Hostname()) {
		return nil
	}
	return cleartext.Exposure{Server: address.Host, Off: "cleartext=allow"}.LoginError()
}
