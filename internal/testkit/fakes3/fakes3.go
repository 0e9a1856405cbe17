// Package fakes3 gives a test an S3 server of its own, on loopback.
package fakes3

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/stretchr/testify/require"
)

// The server's one bucket, and the only keys that it accepts.
const (
	Bucket    = "loads"
	Region    = "eu-west-1"
	AccessKey = "AKIASTEVEDORETEST"
	SecretKey = "loopback/Secret+Key0123456789"
)

// The SDK must find nothing of the machine's own, and ask no metadata service.
func init() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

// Server is a running S3 server.
type Server struct {
	Endpoint string
	backend  *s3mem.Backend
	front    atomic.Pointer[func(http.ResponseWriter, *http.Request, http.Handler)]
	policy   atomic.Pointer[Policy]
	t        testing.TB
}

// Start starts a server that stops when the test ends.
func Start(t testing.TB) *Server {
	s := &Server{backend: s3mem.New(), t: t}
	require.NoError(t, s.backend.CreateBucket(Bucket))
	s.SetPolicy(Policy{})
	fake := s.withDownloadRules(gofakes3.New(s.backend).Server())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch front := s.front.Load(); {
		case !s.admits(w, r):
		case front != nil:
			(*front)(w, r, fake)
		default:
			fake.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.Endpoint = server.URL
	return s
}

// Intercept puts a handler in front of the server, in place of any earlier one.
func (s *Server) Intercept(front func(w http.ResponseWriter, r *http.Request, server http.Handler)) {
	s.front.Store(&front)
}

// Deny has the server answer the requests of one method with Access Denied.
func (s *Server) Deny(method string) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == method {
			deny(w, r)
		} else {
			server.ServeHTTP(w, r)
		}
	})
}

// URL returns the URL of a connection to a folder of the bucket.
func (s *Server) URL(folder string) string {
	query := url.Values{"endpoint": {s.Endpoint}, "region": {Region}}
	return (&url.URL{
		Scheme: "s3", User: url.UserPassword(AccessKey, SecretKey), Host: Bucket, Path: "/" + folder, RawQuery: query.Encode(),
	}).String()
}

// Put stores an object.
func (s *Server) Put(key string, contents []byte) {
	_, err := s.backend.PutObject(Bucket, key, map[string]string{}, bytes.NewReader(contents), int64(len(contents)), nil)
	require.NoError(s.t, err)
}

// Delete removes an object.
func (s *Server) Delete(key string) {
	_, err := s.backend.DeleteObject(Bucket, key)
	require.NoError(s.t, err)
}

// Get returns an object, if there is one.
func (s *Server) Get(key string) (contents []byte, found bool) {
	object, err := s.backend.GetObject(Bucket, key, nil)
	if err != nil {
		return nil, false
	}
	defer object.Contents.Close()
	contents, err = io.ReadAll(object.Contents)
	return contents, err == nil
}

// Keys lists the objects whose keys start with a prefix, in order.
func (s *Server) Keys(prefix string) (keys []string) {
	// the bucket exists
	list, _ := s.backend.ListBucket(Bucket, &gofakes3.Prefix{HasPrefix: prefix != "", Prefix: prefix}, gofakes3.ListBucketPage{})
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}
	return keys
}
