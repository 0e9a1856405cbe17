package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"stevedore/connectors/errcode"
)

// badKeys are the codes that blame the credentials. Their messages may quote those, so they are not shown.
var badKeys = []string{"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "TokenRefreshRequired"}

var remedies = map[string]string{
	"InvalidObjectState":   "; restore the object from its archive first",
	"RequestTimeTooSkewed": "; set this machine's clock",
}

// classify gives an error its errcode kind. action is the permission that the request needs.
func (s *store) classify(ctx context.Context, err error, action, path string) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	settings := s.client.Options()
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		server := cmp.Or(aws.ToString(settings.BaseEndpoint), "S3 in "+settings.Region)
		return errcode.Unreachable.Errorf("cannot reach %s (%v); check the region, the endpoint and ca_file",
			server, cmp.Or(errors.Unwrap(unsent.Err), unsent.Err))
	}

	refusal, refused := errors.AsType[smithy.APIError](err)
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	if !refused || !replied {
		if keysErr := checkKeys(ctx, settings.Credentials); keysErr != nil {
			return keysErr
		}
		return errcode.StoreRefused.Errorf("%s: %w", path, err)
	}

	switch code, status := refusal.ErrorCode(), reply.HTTPStatusCode(); {
	case status == http.StatusMovedPermanently:
		return errcode.StoreRefused.Errorf("S3 says that %s is in %s, but does not serve it there; "+
			"check the connection's endpoint", path, cmp.Or(reply.Response.Header.Get(regionHeader), "another region"))
	case code == "NoSuchBucket":
		return errcode.FileNotFound.Errorf("the bucket of %s does not exist; check its name", path)
	case status == http.StatusNotFound:
		return errcode.FileNotFound.Errorf("%s does not exist; check the bucket and the key", path)
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return changed(path)
	case code == "AccessDenied":
		return denied(action, path, refusal.ErrorMessage())
	case slices.Contains(badKeys, code):
		return errcode.StoreRefused.Errorf(
			"S3 refused the keys (%s); check the connection's access key ID, secret access key and session token", code)
	}

	return errcode.StoreRefused.Errorf("S3 refused a request for %s (%s: %s)%s", path, refusal.ErrorCode(),
		refusal.ErrorMessage(), remedies[refusal.ErrorCode()])
}

func changed(path string) error {
	return errcode.FileChanged.Errorf("%s was replaced after this run had found it, so its rows may be of two versions; run again", path)
}

// otherCauses are what S3 also answers with a bare Access Denied.
var otherCauses = map[string]string{
	"s3:PutObject": ", or set the sse, kms_key or acl that the bucket's policy demands",
	"s3:GetObject": ", or check the key, since without s3:ListBucket a missing one gets this answer too",
}

func denied(action, path, reason string) error {
	return errcode.StoreRefused.Errorf("S3 refused a request for %s (%s); allow %s%s", path, reason, action, otherCauses[action])
}

// checkKeys takes nil for an anonymous connection.
func checkKeys(ctx context.Context, provider aws.CredentialsProvider) error {
	if provider == nil {
		return nil
	}
	if _, err := provider.Retrieve(ctx); err != nil {
		return noKeys(err)
	}
	return nil
}

func noKeys(cause error) error {
	return errcode.StoreRefused.Errorf(
		"found no AWS credentials; put keys or a profile in the S3 connection, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
			"or use a connection with anonymous=true for a public bucket (%w)", cause)
}
