package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"stevedore/connectors/errcode"
)

// A multipart upload is not visible until it is completed, so it serves for objects of any size.

// upload is all that completing one takes. Its JSON is the upload's name.
type upload struct {
	ID    string   `json:"id"` // empty for an object with no bytes, which has no part
	Token string   `json:"token"`
	ETags []string `json:"etags"`
}

// tokenKey is the object's metadata that tells which upload made it.
const tokenKey = "stevedore-upload"

func (u upload) metadata() map[string]string { return map[string]string{tokenKey: u.Token} }

// withoutChecksums leaves each part to its MD5. A newer checksum would have to be repeated when the upload is completed.
func withoutChecksums(o *s3.Options) {
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
}

func (s *store) Upload(ctx context.Context, path string, contents *io.SectionReader) (string, error) {
	at, err := s.locateFile(ctx, path)
	if err != nil {
		return "", err
	}

	u := upload{Token: rand.Text()}
	started, err := at.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: at.bucket, Key: at.key, Metadata: u.metadata(), ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey, ACL: s.acl,
	}, withoutChecksums)
	if err != nil {
		return "", s.classify(ctx, err, "s3:PutObject", path)
	}

	u.ID = aws.ToString(started.UploadId)
	u.ETags, err = at.uploadParts(ctx, s3.UploadPartInput{Bucket: at.bucket, Key: at.key, UploadId: &u.ID}, contents)
	if err != nil || len(u.ETags) == 0 {
		soon, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		// its parts are not visible
		_, _ = at.client.AbortMultipartUpload(soon, &s3.AbortMultipartUploadInput{Bucket: at.bucket, Key: at.key, UploadId: &u.ID})
		u.ID = ""
	}

	if err != nil {
		return "", s.classify(ctx, err, "s3:PutObject", path)
	}

	name, err := json.Marshal(u)
	return string(name), err
}

func (at location) uploadParts(ctx context.Context, request s3.UploadPartInput, contents *io.SectionReader) ([]string, error) {
	const usualSize, mostParts = 8 << 20, 10_000
	size := max(usualSize, contents.Size()/mostParts+1)
	etags := make([]string, (contents.Size()+size-1)/size)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(3)
	for i := range etags {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}

			start := int64(i) * size
			length := min(size, contents.Size()-start)
			digest := md5.New()
			if _, err := io.Copy(digest, io.NewSectionReader(contents, start, length)); err != nil {
				return err
			}

			part := request
			part.PartNumber = new(int32(i + 1))
			part.ContentLength = &length
			part.Body = io.NewSectionReader(contents, start, length)
			part.ContentMD5 = new(base64.StdEncoding.EncodeToString(digest.Sum(nil)))
			reply, err := at.client.UploadPart(ctx, &part, withoutChecksums)
			if err == nil {
				etags[i] = aws.ToString(reply.ETag)
			}

			return err
		})
	}

	return etags, group.Wait()
}

func (s *store) locateUpload(ctx context.Context, path, name string) (at location, u upload, err error) {
	at, err = s.locateFile(ctx, path)
	if err == nil {
		err = json.Unmarshal([]byte(name), &u)
	}
	return at, u, err
}

func (s *store) Publish(ctx context.Context, path, name string) error {
	at, u, err := s.locateUpload(ctx, path, name)
	if err != nil {
		return err
	}

	if u.ID == "" {
		_, err = at.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: at.bucket, Key: at.key, Metadata: u.metadata(), Body: strings.NewReader(""),
			ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey, ACL: s.acl,
		})
		return s.classify(ctx, err, "s3:PutObject", path)
	}

	parts := make([]types.CompletedPart, len(u.ETags))
	for i := range parts {
		parts[i] = types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &u.ETags[i]}
	}

	_, err = at.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: at.bucket, Key: at.key, UploadId: &u.ID, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	}, withoutChecksums)
	if !isGone(err) {
		return s.classify(ctx, err, "s3:PutObject", path)
	}
	if at.isFrom(ctx, u) {
		return nil
	}

	return errcode.StoreRefused.Errorf("the upload of %s has expired, or the object has been replaced since; write it in a new run", path)
}

func (s *store) Abandon(ctx context.Context, path, name string) (published bool, err error) {
	at, u, err := s.locateUpload(ctx, path, name)
	if err != nil {
		return false, err
	}
	if at.isFrom(ctx, u) {
		return true, nil
	}
	if u.ID == "" {
		return false, nil
	}

	_, err = at.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: at.bucket, Key: at.key, UploadId: &u.ID})
	if isGone(err) {
		return false, errcode.CommitUnknown.Errorf("the upload of %s is gone, and the object that is there now is not from it", path)
	}

	return false, s.classify(ctx, err, "s3:AbortMultipartUpload", path)
}

func isGone(err error) bool {
	refusal, refused := errors.AsType[smithy.APIError](err)
	return refused && refusal.ErrorCode() == "NoSuchUpload"
}

// isFrom tells whether an object was made by an upload. One that cannot be looked at was not.
func (at location) isFrom(ctx context.Context, u upload) bool {
	object, err := at.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: at.bucket, Key: at.key})
	return err == nil && object.Metadata[tokenKey] == u.Token
}
