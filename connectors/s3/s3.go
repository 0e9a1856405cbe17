// Package s3 connects to Amazon S3, and to the stores that speak its protocol.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stevedore/connectors"
	"stevedore/internal/message"
)

// Driver returns the driver of s3:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "s3", Title: "Amazon S3", OpenStore: open, Options: slices.Clone(options),
		Labels: connectors.Labels{Host: "Bucket", Database: "Staging folder", User: "Access key ID", Password: "Secret access key"},
	}
}

var options = []connectors.Option{
	{Name: "region", Label: "Region", Help: "Such as eu-west-1. Empty is the region of the AWS settings."},
	{Name: "endpoint", Label: "Endpoint", Help: "The URL of a store other than Amazon's. http:// turns TLS off."},
	{Name: "ca_file", Label: "CA certificate file", File: true, Help: "A PEM file to trust in place of the system's authorities."},
	{Name: "profile", Label: "AWS profile", Help: "With no keys, credentials come from the environment, this profile or the machine's role."},
	{Name: "session_token", Label: "Session token", Secret: true, Help: "For temporary keys."},
	{Name: "iam_role", Label: "Role for Redshift", Help: "An ARN, or default. With none, a staged COPY is given this connection's keys."},
}

type store struct {
	client         *s3.Client
	bucket, folder string
	role           string
}

func open(ctx context.Context, endpoint connectors.Endpoint) (connectors.Store, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil {
		return nil, message.InvalidURL.Errorf("the URL must look like s3://bucket/folder?region=eu-west-1")
	}
	query := address.Query()
	if err := checkOptions(query); err != nil {
		return nil, err
	}
	sources := []func(*config.LoadOptions) error{config.WithRegion(query.Get("region")), config.WithSharedConfigProfile(query.Get("profile"))}
	if secret, _ := address.User.Password(); (secret == "") != (address.User.Username() == "") {
		return nil, message.InvalidURL.Errorf("give both the access key ID and the secret access key, or neither")
	} else if secret != "" {
		sources = append(sources, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(address.User.Username(), secret, query.Get("session_token"))))
	}
	if path := query.Get("ca_file"); path != "" {
		certificates, err := readAuthorities(path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, config.WithCustomCABundle(bytes.NewReader(certificates)))
	}
	settings, err := config.LoadDefaultConfig(ctx, sources...)
	if err != nil {
		return nil, message.InvalidURL.Errorf("cannot read the AWS settings: %w", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region, o.DisableLogOutputChecksumValidationSkipped = cmp.Or(o.Region, "us-east-1"), true
		if query.Has("endpoint") {
			o.BaseEndpoint = new(query.Get("endpoint"))
		}
		if o.BaseEndpoint != nil { // other stores seldom have a host for each bucket, or Amazon's newer checksums
			o.UsePathStyle, o.RequestChecksumCalculation = true, aws.RequestChecksumCalculationWhenRequired
		}
	})
	return &store{client: client, bucket: address.Host, folder: strings.Trim(address.Path, "/"), role: query.Get("iam_role")}, nil
}

func readAuthorities(path string) ([]byte, error) {
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, message.InvalidURL.Errorf("cannot read ca_file: %w", err)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(certificates) {
		return nil, message.InvalidURL.Errorf("ca_file %s holds no certificate in PEM form", path)
	}
	return certificates, nil
}

func checkOptions(query url.Values) error {
	var known []string
	for _, option := range options {
		known = append(known, option.Name)
	}
	for name := range query {
		if !slices.Contains(known, name) {
			return message.InvalidURL.Errorf("an S3 connection has no option %q; use %s", name, strings.Join(known, ", "))
		}
	}
	if endpoint := query.Get("endpoint"); query.Has("endpoint") && !strings.HasPrefix(endpoint, "https://") && !strings.HasPrefix(endpoint, "http://") {
		return message.InvalidURL.Errorf("the endpoint must start with https:// or http://")
	}
	return nil
}

func (s *store) Check(ctx context.Context) (string, error) {
	if s.bucket == "" {
		_, err := s.client.ListBuckets(ctx, &s3.ListBucketsInput{MaxBuckets: new(int32(1))})
		return "S3", s.explain(ctx, err, "s3:ListAllMyBuckets", "the account")
	}
	folder, _ := s.Folder()
	_, prefix, _ := split(folder)
	_, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, MaxKeys: new(int32(1))})
	return "S3 bucket " + s.bucket + " in " + s.client.Options().Region, s.explain(ctx, err, "s3:ListBucket", folder)
}

func (s *store) Folder() (string, error) {
	if s.bucket == "" {
		return "", message.InvalidURL.Errorf("the S3 connection names no bucket to stage files in; write s3://bucket/folder")
	}
	return strings.TrimSuffix("s3://"+s.bucket+"/"+s.folder, "/") + "/", nil
}

func (s *store) Grant(ctx context.Context) (connectors.Grant, error) {
	settings := s.client.Options()
	if s.role != "" {
		return connectors.Grant{Region: settings.Region, Role: s.role}, nil
	}
	keys, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return connectors.Grant{}, noKeys(err)
	}
	return connectors.Grant{Region: settings.Region, KeyID: keys.AccessKeyID, Secret: keys.SecretAccessKey, Token: keys.SessionToken}, nil
}
