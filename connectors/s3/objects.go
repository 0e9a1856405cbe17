package s3

import (
	"context"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	transfertypes "github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// splitPath takes a path as it is written: a key may hold ?, # and %, so it is no URL.
func splitPath(path string) (bucket, key string, err error) {
	_, rest, _ := strings.Cut(path, "://")
	bucket, key, slashed := strings.Cut(rest, "/")
	if bucket == "" || !slashed || strings.ContainsAny(bucket, ":@") {
		return "", "", errcode.InvalidProperty.Errorf(
			"the path must look like s3://bucket/key, with no wildcard in the bucket; keys belong in an S3 connection")
	}
	return bucket, key, nil
}

func checkFileName(path string) error {
	_, key, err := splitPath(path)
	if err == nil && (key == "" || strings.HasSuffix(key, "/")) {
		err = errcode.FileUnwritable.Errorf("%s is a folder; add a file name", path)
	}
	return err
}

func (s *store) List(ctx context.Context, prefix string) ([]connectors.Object, error) {
	return connectors.Collect(s.Scan(ctx, prefix, true))
}

func (s *store) Scan(ctx context.Context, prefix string, descends bool) iter.Seq2[connectors.Object, error] {
	return func(yield func(connectors.Object, error) bool) {
		at, err := s.locate(ctx, prefix)
		if err != nil {
			yield(connectors.Object{}, err)
			return
		}

		request := &s3.ListObjectsV2Input{Bucket: at.bucket, Prefix: at.key}
		if !descends {
			request.Delimiter = new("/")
		}

		for pages := s3.NewListObjectsV2Paginator(at.client, request); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(connectors.Object{}, s.classify(ctx, err, "s3:ListBucket", prefix))
				return
			}

			for _, listed := range page.Contents {
				if !yield(objectOf(*at.bucket, listed), nil) {
					return
				}
			}
		}
	}
}

func objectOf(bucket string, listed types.Object) connectors.Object {
	return connectors.Object{
		Path: "s3://" + bucket + "/" + aws.ToString(listed.Key), Version: versionOf(listed.ETag),
		Size: aws.ToInt64(listed.Size), Modified: aws.ToTime(listed.LastModified),
	}
}

func (s *store) Stat(ctx context.Context, path string) (connectors.Object, error) {
	at, err := s.locate(ctx, path)
	if err != nil {
		return connectors.Object{}, err
	}

	head, err := at.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: at.bucket, Key: at.key})
	if err == nil {
		return connectors.Object{
			Path: path, Version: versionOf(head.ETag), Size: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified),
		}, nil
	}

	// A reply to HEAD has no body, so only GET can tell the reason.
	whole, err := at.client.GetObject(ctx, &s3.GetObjectInput{Bucket: at.bucket, Key: at.key})
	if err != nil {
		return connectors.Object{}, s.classify(ctx, err, "s3:GetObject", path)
	}

	_ = whole.Body.Close()
	return connectors.Object{
		Path: path, Version: versionOf(whole.ETag), Size: aws.ToInt64(whole.ContentLength), Modified: aws.ToTime(whole.LastModified),
	}, nil
}

func (s *store) Put(ctx context.Context, path string, contents io.Reader) error {
	return s.put(ctx, path, contents, nil)
}

func (s *store) Create(ctx context.Context, path string, contents io.Reader) error {
	exists := errcode.FileExists.Errorf("%s exists already", path)
	if _, err := s.Stat(ctx, path); err == nil { // not every store obeys If-None-Match
		return exists
	}

	err := s.put(ctx, path, contents, new("*"))
	if errcode.FileChanged.Is(err) { // the condition has failed
		return exists
	}
	return err
}

func (s *store) put(ctx context.Context, path string, contents io.Reader, ifNoneMatch *string) error {
	at, err := s.locateFile(ctx, path)
	if err != nil {
		return err
	}

	uploader := transfermanager.New(at.client, func(o *transfermanager.Options) {
		o.Concurrency = 3
		o.RequestChecksumCalculation = s.client.Options().RequestChecksumCalculation
		o.FailTimeout = 30 * time.Second // so that a cancelled upload still takes its parts back
	})
	_, err = uploader.UploadObject(ctx, &transfermanager.UploadObjectInput{
		Bucket: at.bucket, Key: at.key, Body: contents, IfNoneMatch: ifNoneMatch,
		ServerSideEncryption: transfertypes.ServerSideEncryption(s.encryption), SSEKMSKeyID: s.kmsKey,
		ACL: transfertypes.ObjectCannedACL(s.acl),
	})
	return s.classify(ctx, err, "s3:PutObject", path)
}

func (s *store) Delete(ctx context.Context, paths []string) error {
	byBucket := map[string][]types.ObjectIdentifier{}
	for _, path := range paths {
		bucket, key, err := splitPath(path)
		if err != nil {
			return err
		}
		byBucket[bucket] = append(byBucket[bucket], types.ObjectIdentifier{Key: &key})
	}

	const mostInOneRequest = 1000
	for bucket, objects := range byBucket {
		client, err := s.clientFor(ctx, bucket)
		if err != nil {
			return err
		}

		for some := range slices.Chunk(objects, mostInOneRequest) {
			result, err := client.DeleteObjects(ctx, &s3.DeleteObjectsInput{
				Bucket: &bucket, Delete: &types.Delete{Objects: some, Quiet: new(true)},
			})
			if err != nil {
				return s.classify(ctx, err, "s3:DeleteObject", "s3://"+bucket+"/"+*some[0].Key)
			}
			if len(result.Errors) > 0 {
				first := result.Errors[0]
				return denied("s3:DeleteObject", "s3://"+bucket+"/"+aws.ToString(first.Key), aws.ToString(first.Message))
			}
		}
	}

	return nil
}
