package fakeredshift

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"stevedore/internal/testkit/fakes3"
)

// The names by which AWS knows the fake.
const (
	ClusterID = "warehouse"
	Workgroup = "analytics"
)

// TemporaryPassword starts every password that IAM issues.
const TemporaryPassword = "Temporary+/"

// ServeIAM starts the AWS calls that issue passwords, and points the SDK at them with static keys.
// Each password is good for one login, as if the next came after it had expired.
// The function returns the calls so far.
func (c *Cluster) ServeIAM(t *testing.T) (calls func() []string) {
	var received []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve := c.serveProvisioned
		if r.Header.Get("X-Amz-Target") == "RedshiftServerless.GetCredentials" {
			serve = c.serveServerless
		}
		call := serve(w, r)
		c.locked(func() { received = append(received, call) })
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", fakes3.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", fakes3.SecretKey)
	return func() (calls []string) {
		c.locked(func() { calls = slices.Clone(received) })
		return calls
	}
}

func isSigned(r *http.Request, service string) bool {
	signature := r.Header.Get("Authorization")
	return strings.Contains(signature, "Credential="+fakes3.AccessKey+"/") && strings.Contains(signature, "/"+fakes3.Region+"/"+service+"/")
}

func (c *Cluster) serveProvisioned(w http.ResponseWriter, r *http.Request) (call string) {
	refuse := func(status int, code, text string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, text)
	}
	action := r.FormValue("Action")
	user := "IAM:" + r.FormValue("DbUser")
	if action == "GetClusterCredentialsWithIAM" {
		user = "IAMR:" + c.User
	}

	switch {
	case !isSigned(r, "redshift"):
		refuse(http.StatusForbidden, "AccessDenied", "User is not authorized to perform this action")
	case r.FormValue("ClusterIdentifier") != ClusterID:
		refuse(http.StatusNotFound, "ClusterNotFound", "Cluster not found.")
	default:
		fmt.Fprintf(w, "<%sResponse><%[1]sResult><DbUser>%s</DbUser><DbPassword>%s</DbPassword></%[1]sResult></%[1]sResponse>",
			action, user, c.issue(user))
	}

	return r.Form.Encode()
}

func (c *Cluster) serveServerless(w http.ResponseWriter, r *http.Request) (call string) {
	var request struct{ WorkgroupName, DBName string }
	_ = json.NewDecoder(r.Body).Decode(&request) // a bad one names no workgroup
	user := "IAMR:" + c.User
	switch {
	case !isSigned(r, "redshift-serverless"):
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"__type": "AccessDeniedException", "message": "User is not authorized to perform this action"}`)
	case request.WorkgroupName != Workgroup:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"__type": "ResourceNotFoundException", "message": "Serverless workgroup not found."}`)
	default:
		fmt.Fprintf(w, `{"dbUser": %q, "dbPassword": %q}`, user, c.issue(user))
	}

	return fmt.Sprintf("Action=GetCredentials&DbName=%s&WorkgroupName=%s", request.DBName, request.WorkgroupName)
}

func (c *Cluster) issue(user string) (password string) {
	password = TemporaryPassword + rand.Text()
	c.locked(func() { c.temporary[user] = append(c.temporary[user], password) })
	return password
}

// account returns the role that the session's user stands for, if any, and the password that it must give.
func (s *session) account() (role, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	role = s.user
	password = Password
	if issued := s.temporary[s.user]; len(issued) > 0 {
		_, role, _ = strings.Cut(s.user, ":")
		password = issued[0]
		s.temporary[s.user] = issued[1:]
	}

	if !slices.Contains(s.users, role) {
		return "", password
	}

	return role, password
}
