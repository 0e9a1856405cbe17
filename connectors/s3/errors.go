package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"stevedore/internal/message"
)

// explain files an error in the message catalogue. action is the permission that the request needs.
func (s *store) explain(ctx context.Context, err error, action, path string) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	settings := s.client.Options()
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		server := cmp.Or(aws.ToString(settings.BaseEndpoint), "S3 in "+settings.Region)
		return message.Unreachable.Errorf("cannot reach %s (%v); check the region, the endpoint and ca_file", server, cmp.Or(errors.Unwrap(unsent.Err), unsent.Err))
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	if !refused || !replied {
		if _, err := settings.Credentials.Retrieve(ctx); err != nil {
			return noKeys(err)
		}
		return message.StoreRefused.Errorf("%s: %w", path, err)
	}
	switch region := reply.Response.Header.Get("X-Amz-Bucket-Region"); {
	case region != "" && region != settings.Region:
		return message.StoreRefused.Errorf("%s is in %s, not %s; set the connection's region", path, region, settings.Region)
	case refusal.ErrorCode() == "NoSuchBucket":
		return message.FileNotFound.Errorf("the bucket of %s does not exist; check its name", path)
	case reply.HTTPStatusCode() == http.StatusNotFound:
		return message.FileNotFound.Errorf("%s does not exist; check the bucket and the key", path)
	case refusal.ErrorCode() == "AccessDenied":
		return denied(action, path, refusal.ErrorMessage())
	case reply.HTTPStatusCode() == http.StatusForbidden, refusal.ErrorCode() == "ExpiredToken":
		return message.StoreRefused.Errorf("S3 refused the keys (%s); check the connection's access key ID, secret access key and session token", refusal.ErrorCode())
	}
	return message.StoreRefused.Errorf("S3 refused a request for %s: %s: %s", path, refusal.ErrorCode(), refusal.ErrorMessage())
}

func denied(action, path, reason string) error {
	return message.StoreRefused.Errorf("S3 refused a request for %s (%s); allow %s", path, reason, action)
}

func noKeys(cause error) error {
	return message.StoreRefused.Errorf("found no AWS credentials; put keys or a profile in the S3 connection, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%w)", cause)
}
