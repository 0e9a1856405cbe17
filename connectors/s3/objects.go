package s3

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"stevedore/connectors"
	"stevedore/internal/message"
)

// split takes a path as it is written: a key may hold ?, # and %, so it is no URL.
func split(path string) (bucket, key string, err error) {
	_, rest, _ := strings.Cut(path, "://")
	bucket, key, slashed := strings.Cut(rest, "/")
	if bucket == "" || !slashed || strings.ContainsAny(bucket, ":@") {
		return "", "", message.InvalidProperty.Errorf("the path must look like s3://bucket/key, with no wildcard in the bucket; keys belong in an S3 connection")
	}
	return bucket, key, nil
}

func splitFile(path string) (bucket, key string, err error) {
	bucket, key, err = split(path)
	if err == nil && (key == "" || strings.HasSuffix(key, "/")) {
		err = message.FileUnwritable.Errorf("%s is a folder; add a file name", path)
	}
	return bucket, key, err
}

func (s *store) List(ctx context.Context, prefix string) (objects []connectors.Object, err error) {
	bucket, key, err := split(prefix)
	if err != nil {
		return nil, err
	}
	for pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &key}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain(ctx, err, "s3:ListBucket", prefix)
		}
		for _, object := range page.Contents {
			objects = append(objects, connectors.Object{
				Path: "s3://" + bucket + "/" + aws.ToString(object.Key), Size: aws.ToInt64(object.Size), Modified: aws.ToTime(object.LastModified),
			})
		}
	}
	return objects, nil
}

func (s *store) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	bucket, key, err := split(path)
	if err != nil {
		return nil, err
	}
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return nil, s.explain(ctx, err, "s3:GetObject", path)
	}
	return &download{ctx: ctx, store: s, path: path, version: object.ETag, ReadCloser: object.Body}, nil
}

func (s *store) Put(ctx context.Context, path string, contents io.Reader) error {
	bucket, key, err := splitFile(path)
	if err != nil {
		return err
	}
	uploader := transfermanager.New(s.client, func(o *transfermanager.Options) {
		o.Concurrency, o.RequestChecksumCalculation = 3, s.client.Options().RequestChecksumCalculation
		o.FailTimeout = 30 * time.Second // so that a cancelled upload still takes its parts back
	})
	_, err = uploader.UploadObject(ctx, &transfermanager.UploadObjectInput{Bucket: &bucket, Key: &key, Body: contents})
	return s.explain(ctx, err, "s3:PutObject", path)
}

func (s *store) Delete(ctx context.Context, paths []string) error {
	byBucket := map[string][]types.ObjectIdentifier{}
	for _, path := range paths {
		bucket, key, err := split(path)
		if err != nil {
			return err
		}
		byBucket[bucket] = append(byBucket[bucket], types.ObjectIdentifier{Key: &key})
	}
	const mostInOneRequest = 1000
	for bucket, objects := range byBucket {
		for some := range slices.Chunk(objects, mostInOneRequest) {
			result, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &bucket, Delete: &types.Delete{Objects: some, Quiet: new(true)}})
			if err != nil {
				return s.explain(ctx, err, "s3:DeleteObject", "s3://"+bucket+"/"+*some[0].Key)
			}
			if len(result.Errors) > 0 {
				first := result.Errors[0]
				return denied("s3:DeleteObject", "s3://"+bucket+"/"+aws.ToString(first.Key), aws.ToString(first.Message))
			}
		}
	}
	return nil
}
