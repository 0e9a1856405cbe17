package s3

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stevedore/internal/message"
)

// download carries on where a stream broke off: S3 hangs up on a reader that a slow target holds back.
type download struct {
	io.ReadCloser
	ctx     context.Context
	store   *store
	path    string
	version *string
	offset  int64
	stalls  int // breaks since the last byte came
}

// Version returns the ETag.
func (d *download) Version() string { return aws.ToString(d.version) }

func (d *download) Read(p []byte) (int, error) {
	const mostStalls = 3
	for {
		n, err := d.ReadCloser.Read(p)
		if d.offset += int64(n); n > 0 {
			d.stalls = 0
		}
		switch d.stalls++; {
		case err == nil, errors.Is(err, io.EOF):
			return n, err
		case d.ctx.Err() != nil:
			return n, d.ctx.Err()
		case d.stalls > mostStalls:
			return n, message.FileUnreadable.Errorf("the download of %s keeps breaking off after %d bytes: %v", d.path, d.offset, err)
		}
		if err := d.resume(); err != nil || n > 0 {
			return n, err
		}
	}
}

func (d *download) resume() error {
	bucket, key, _ := split(d.path) // Open has read it
	rest, err := d.store.client.GetObject(d.ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key, Range: new(fmt.Sprintf("bytes=%d-", d.offset))})
	if err != nil {
		return d.store.explain(d.ctx, err, "s3:GetObject", d.path)
	}
	if aws.ToString(rest.ETag) != aws.ToString(d.version) || rest.ContentRange == nil && d.offset > 0 {
		_ = rest.Body.Close()
		return message.FileChanged.Errorf("the download of %s broke off, and the object has changed since; run again", d.path)
	}
	_ = d.Close()
	d.ReadCloser = rest.Body
	return nil
}
