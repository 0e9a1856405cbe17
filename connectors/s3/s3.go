// Package s3 connects to Amazon S3, and to the stores that speak its protocol.
package s3

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Driver returns the driver of s3:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "s3", Title: "Amazon S3", OpenStore: open, Capabilities: []connectors.Capability{connectors.BulkTransfer},
		Options: slices.Clone(options),
		Labels:  connectors.Labels{Host: "Bucket", Database: "Staging folder", User: "Access key ID", Password: "Secret access key"},
	}
}

type store struct {
	client         *s3.Client // for the connection's region
	clients        sync.Map   // for each bucket's
	bucket, folder string
	role           string
	objectSettings
}

var (
	_ connectors.Uploader      = (*store)(nil)
	_ connectors.Creator       = (*store)(nil)
	_ connectors.FolderLister  = (*store)(nil)
	_ connectors.TransferStore = (*store)(nil)
	_ connectors.Checksummed   = (*download)(nil)
)

func open(ctx context.Context, endpoint connectors.Endpoint) (connectors.Store, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("the URL must look like s3://bucket/folder?region=eu-west-1")
	}

	query := address.Query()
	if err := checkOptions(query); err != nil {
		return nil, err
	}

	sources, err := configSources(address)
	if err != nil {
		return nil, err
	}

	settings, err := config.LoadDefaultConfig(ctx, sources...)
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("cannot read the AWS settings: %w", err)
	}

	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.DisableLogOutputChecksumValidationSkipped = true
		if query.Has("endpoint") {
			o.BaseEndpoint = new(query.Get("endpoint"))
		}
		if o.BaseEndpoint != nil { // other stores seldom have a host for each bucket, or Amazon's newer checksums
			o.UsePathStyle = true
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		if query.Get("requester_pays") == "true" {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
		}
	})
	return &store{
		client: client, bucket: address.Host, folder: strings.Trim(address.Path, "/"),
		role: query.Get("iam_role"), objectSettings: readObjectSettings(query),
	}, nil
}

func (s *store) Check(ctx context.Context) (string, error) {
	if s.bucket == "" {
		_, err := s.client.ListBuckets(ctx, &s3.ListBucketsInput{MaxBuckets: new(int32(1))})
		return "S3", s.classify(ctx, err, "s3:ListAllMyBuckets", "the account")
	}
	folder, _ := s.Folder() // it has a bucket
	at, err := s.locate(ctx, folder)
	if err != nil {
		return "", err
	}
	_, err = at.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: at.bucket, Prefix: at.key, MaxKeys: new(int32(1))})
	return "S3 bucket " + s.bucket + " in " + at.client.Options().Region, s.classify(ctx, err, "s3:ListBucket", folder)
}

func (s *store) Folder() (string, error) {
	if s.bucket == "" {
		return "", errcode.InvalidURL.Errorf("the S3 connection names no bucket to stage files in; write s3://bucket/folder")
	}
	return strings.TrimSuffix("s3://"+s.bucket+"/"+s.folder, "/") + "/", nil
}

func (s *store) Credentials(ctx context.Context) (connectors.StoreCredentials, error) {
	client, err := s.clientFor(ctx, s.bucket)
	if err != nil {
		return connectors.StoreCredentials{}, err
	}

	settings := client.Options()
	access := connectors.StoreCredentials{
		Region: settings.Region, Role: s.role, UsesKMS: strings.HasPrefix(string(s.encryption), "aws:kms"), KMSKey: aws.ToString(s.kmsKey),
	}
	if s.role != "" {
		return access, nil
	}
	if settings.Credentials == nil {
		return access, errcode.InvalidURL.Errorf("an anonymous S3 connection has no keys to give to the database; set its iam_role")
	}

	keys, err := freshKeys(ctx, settings.Credentials)
	if err != nil {
		return access, noKeys(err)
	}

	access.KeyID = keys.AccessKeyID
	access.Secret = keys.SecretAccessKey
	access.Token = keys.SessionToken
	return access, nil
}

// freshKeys renews temporary keys that have less than an hour left, since a server cannot renew those that it is given.
func freshKeys(ctx context.Context, provider aws.CredentialsProvider) (aws.Credentials, error) {
	keys, err := provider.Retrieve(ctx)
	cache, isCached := provider.(*aws.CredentialsCache)
	if err != nil || !isCached || !keys.CanExpire || time.Until(keys.Expires) >= time.Hour {
		return keys, err
	}
	cache.Invalidate()
	return cache.Retrieve(ctx)
}
