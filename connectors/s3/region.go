package s3

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const regionHeader = "X-Amz-Bucket-Region"

// clientFor returns a client for a bucket's own region, which it asks for once.
// S3 names that in every reply to HeadBucket, so this needs no permission.
func (s *store) clientFor(ctx context.Context, bucket string) (*s3.Client, error) {
	if known, ok := s.clients.Load(bucket); ok {
		return known.(*s3.Client), nil
	}

	client := s.client
	_, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket})
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	if err != nil && (!replied || reply.HTTPStatusCode() == 0) {
		return nil, s.classify(ctx, err, "s3:ListBucket", "s3://"+bucket)
	}
	if replied && reply.Response.Header.Get(regionHeader) != "" {
		client = s3.New(client.Options(), func(o *s3.Options) { o.Region = reply.Response.Header.Get(regionHeader) })
	}

	s.clients.Store(bucket, client)
	return client, nil
}

// location is a path's bucket and key, with the client that reaches them.
type location struct {
	client      *s3.Client
	bucket, key *string
}

func (s *store) locate(ctx context.Context, path string) (location, error) {
	bucket, key, err := splitPath(path)
	if err != nil {
		return location{}, err
	}
	client, err := s.clientFor(ctx, bucket)
	return location{client, &bucket, &key}, err
}

// locateFile is for a path that is to be written.
func (s *store) locateFile(ctx context.Context, path string) (location, error) {
	if err := checkFileName(path); err != nil {
		return location{}, err
	}
	return s.locate(ctx, path)
}
