package httpapi

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"stevedore/internal/secret"
)

// login adds a connection's credentials to requests.
type login struct {
	settings settings
	client   *http.Client
	secrets  *secret.Redactor

	provider *clientcredentials.Config // of OAuth2 tokens; nil for other logins
	mu       sync.Mutex
	token    *oauth2.Token
}

func newLogin(s settings, client *http.Client, secrets *secret.Redactor) *login {
	l := &login{settings: s, client: client, secrets: secrets}
	secrets.Add((&url.URL{Path: s.secret}).EscapedPath())
	for _, credential := range l.credentials() {
		secrets.Add(credential)
	}

	if s.auth == authOAuth2 {
		l.provider = &clientcredentials.Config{
			ClientID: s.user, ClientSecret: s.secret, TokenURL: s.tokenURL.String(), Scopes: strings.Fields(s.scope),
		}
		if s.audience != "" {
			l.provider.EndpointParams = url.Values{"audience": {s.audience}}
		}
	}
	return l
}

func (l *login) credentials() []string {
	all := []string{l.settings.secret}
	if l.settings.auth == authBasic || l.settings.auth == authOAuth2 {
		all = append(all, l.basicCredentials())
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.token != nil {
		all = append(all, l.token.AccessToken)
	}
	return all
}

// basicCredentials sends the secret as the user if there is none, as APIs with only a key ask.
func (l *login) basicCredentials() string {
	pair := l.settings.user + ":" + l.settings.secret
	if l.settings.user == "" {
		pair = l.settings.secret + ":"
	}
	return base64.StdEncoding.EncodeToString([]byte(pair))
}

// sign is only for a request to the connection's own origin. A secret end of the path is in its address already.
func (l *login) sign(ctx context.Context, request *http.Request) error {
	s := l.settings
	switch s.auth {
	case authBearer:
		request.Header.Set("Authorization", "Bearer "+s.secret)
	case authHeader:
		request.Header.Set(s.keyName, strings.TrimSpace(s.keyPrefix+" "+s.secret))
	case authQuery:
		request.URL.RawQuery = overlay(request.URL.RawQuery, url.Values{s.keyName: {s.secret}}.Encode())
	case authBasic:
		request.Header.Set("Authorization", "Basic "+l.basicCredentials())
	case authOAuth2:
		token, err := l.validToken(ctx)
		if err != nil {
			return err
		}
		token.SetAuthHeader(request)
	}
	return nil
}

func (l *login) validToken(ctx context.Context) (*oauth2.Token, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.token.Valid() {
		return l.token, nil
	}

	token, err := l.provider.Token(context.WithValue(ctx, oauth2.HTTPClient, l.client))
	if err != nil {
		return nil, err
	}
	l.secrets.Add(token.AccessToken)
	l.token = token
	return token, nil
}

// dropToken makes the next request get a new token.
func (l *login) dropToken() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.token = nil
}

// isIn tells whether a part of a URL holds the secret or a token.
func (l *login) isIn(part string) bool {
	if l.settings.secret == "" {
		return false
	}
	unescaped, _ := url.QueryUnescape(part)
	return unescaped == l.settings.secret || len(l.secrets.Known(part)) > 0 || len(l.secrets.Known(unescaped)) > 0
}
