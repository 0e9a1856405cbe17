package fakes3

import (
	"encoding/base64"
	"fmt"
	"hash/crc64"
	"io"
	"net/http"
	"strings"
)

// Policy is how the bucket is set up. The zero value lets the one key do anything.
type Policy struct {
	Public        bool // it is read with no credentials
	NoListing     bool
	RequesterPays bool
	// Demands are the headers with which every new object must come.
	Demands map[string]string
}

// SetPolicy replaces the bucket's policy.
func (s *Server) SetPolicy(policy Policy) { s.policy.Store(&policy) }

// Refuse answers a request with an error of S3's.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code, text string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>"+text+"</Message></Error>")
}

func deny(w http.ResponseWriter, r *http.Request) {
	Refuse(w, r, http.StatusForbidden, "AccessDenied", "Access Denied")
}

func keyOf(r *http.Request) string {
	return strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/"+Bucket), "/")
}

// admits answers a request that S3 would not serve, and returns false.
func (s *Server) admits(w http.ResponseWriter, r *http.Request) bool {
	policy := s.policy.Load()
	signature := r.Header.Get("Authorization")
	w.Header().Set("X-Amz-Bucket-Region", Region)
	switch {
	case signature == "" && !policy.Public:
		deny(w, r)
	case signature != "" && !strings.Contains(signature, "Credential="+AccessKey+"/"):
		Refuse(w, r, http.StatusForbidden, "InvalidAccessKeyId", "The AWS Access Key Id you provided does not exist in our records.")
	case signature != "" && !strings.Contains(signature, "/"+Region+"/s3/"):
		Refuse(w, r, http.StatusMovedPermanently, "PermanentRedirect",
			"The bucket you are attempting to access must be addressed using the specified endpoint.")
	case policy.RequesterPays && r.Header.Get("X-Amz-Request-Payer") != "requester",
		policy.NoListing && s.showsWhatExists(r), !policy.isMetBy(r):
		deny(w, r)
	default:
		return true
	}

	return false
}

// showsWhatExists tells a listing, or a look at a missing key.
func (s *Server) showsWhatExists(r *http.Request) bool {
	_, found := s.Get(keyOf(r))
	return !found && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

func (p *Policy) isMetBy(r *http.Request) bool {
	query := r.URL.Query()
	createsObject := r.Method == http.MethodPut && !query.Has("uploadId") || query.Has("uploads")
	for name, value := range p.Demands {
		if createsObject && r.Header.Get(name) != value {
			return false
		}
	}
	return true
}

// withDownloadRules adds what gofakes3 lacks: If-Match, and the checksum that S3 keeps of every new object.
func (s *Server) withDownloadRules(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		object, err := s.backend.HeadObject(Bucket, keyOf(r))
		if r.Method != http.MethodGet || err != nil {
			next.ServeHTTP(w, r)
			return
		}

		if wanted := r.Header.Get("If-Match"); wanted != "" && wanted != fmt.Sprintf(`"%x"`, object.Hash) {
			Refuse(w, r, http.StatusPreconditionFailed, "PreconditionFailed",
				"At least one of the pre-conditions you specified did not hold")
			return
		}

		if r.Header.Get("X-Amz-Checksum-Mode") == "ENABLED" && r.Header.Get("Range") == "" {
			contents, _ := s.Get(keyOf(r))
			digest := crc64.New(crc64.MakeTable(0x9a6c9329ac4bc9b5))
			_, _ = digest.Write(contents)
			w.Header().Set("X-Amz-Checksum-Crc64nvme", base64.StdEncoding.EncodeToString(digest.Sum(nil)))
		}

		next.ServeHTTP(w, r)
	})
}
