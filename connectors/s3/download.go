package s3

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// download resumes a stream that broke off: S3 disconnects a reader that a slow target delays.
type download struct {
	io.ReadCloser
	ctx      context.Context
	store    *store
	at       location
	object   connectors.Object
	checksum *connectors.Checksum
	offset   int64
	stalls   int // breaks since the last byte came
}

func (s *store) Open(ctx context.Context, object connectors.Object, offset int64) (io.ReadCloser, error) {
	at, err := s.locate(ctx, object.Path)
	if err != nil {
		return nil, err
	}
	d := &download{ctx: ctx, store: s, at: at, object: object, offset: offset}
	if err := d.request(); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *download) Checksum() *connectors.Checksum { return d.checksum }

func (d *download) Read(p []byte) (int, error) {
	const mostStalls = 3
	for {
		n, err := d.ReadCloser.Read(p)
		d.offset += int64(n)
		if n > 0 {
			d.stalls = 0
		}

		d.stalls++
		switch {
		case err == nil, errors.Is(err, io.EOF):
			return n, err
		case d.ctx.Err() != nil:
			return n, d.ctx.Err()
		case d.offset >= d.object.Size: // every byte came, so the SDK has found them wrong
			return n, errcode.FileUnreadable.Errorf(
				"the download of %s is damaged (%v); run again, and if it fails again, upload it anew", d.object.Path, err)
		case d.stalls > mostStalls:
			return n, errcode.FileUnreadable.Errorf("the download of %s keeps breaking off after %d bytes: %v",
				d.object.Path, d.offset, err)
		}

		_ = d.Close()
		if err := d.request(); err != nil || n > 0 {
			return n, err
		}
	}
}

// request asks for the bytes from the offset on.
func (d *download) request() error {
	request := &s3.GetObjectInput{Bucket: d.at.bucket, Key: d.at.key}
	if d.object.Version != "" {
		request.IfMatch = new(`"` + d.object.Version + `"`)
	}
	if d.offset > 0 {
		request.Range = new(fmt.Sprintf("bytes=%d-", d.offset))
	}

	reply, err := d.at.client.GetObject(d.ctx, request)
	if err != nil {
		return d.store.classify(d.ctx, err, "s3:GetObject", d.object.Path)
	}

	version := versionOf(reply.ETag)
	switch {
	case d.object.Version != "" && version != "" && version != d.object.Version: // some stores ignore If-Match
		err = changed(d.object.Path)
	case d.offset > 0 && reply.ContentRange == nil:
		err = errcode.FileUnreadable.Errorf("the store cannot give %s from byte %d on", d.object.Path, d.offset)
	}

	if err != nil {
		_ = reply.Body.Close()
		return err
	}

	if d.offset == 0 {
		d.checksum = checksumOf(reply)
	}

	d.ReadCloser = reply.Body
	return nil
}

func versionOf(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// checksumOf returns nil unless an object has a checksum of all its bytes.
// One that is made of its parts' ends in their number, and is no base 64.
func checksumOf(reply *s3.GetObjectOutput) *connectors.Checksum {
	const nvmePolynomial = 0x9a6c9329ac4bc9b5
	for _, algorithm := range []struct {
		encoded *string
		newHash func() hash.Hash
	}{
		{reply.ChecksumCRC64NVME, func() hash.Hash { return crc64.New(crc64.MakeTable(nvmePolynomial)) }},
		{reply.ChecksumCRC32, func() hash.Hash { return crc32.NewIEEE() }},
		{reply.ChecksumCRC32C, func() hash.Hash { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }},
		{reply.ChecksumSHA1, sha1.New},
		{reply.ChecksumSHA256, sha256.New},
	} {
		sum, err := base64.StdEncoding.DecodeString(aws.ToString(algorithm.encoded))
		if err == nil && len(sum) > 0 {
			return &connectors.Checksum{New: algorithm.newHash, Sum: sum}
		}
	}

	return nil
}
