package s3

import (
	"bytes"
	"crypto/x509"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// bucketDefault leaves a choice to the bucket's own settings.
const bucketDefault = "default"

var options = []connectors.Option{
	{Name: "region", Label: "Region", Help: "Where to ask first, such as eu-west-1. Each bucket's own region is found from there."},
	{Name: "endpoint", Label: "Endpoint", Help: "The URL of a store other than Amazon's. http:// turns TLS off."},
	{Name: "ca_file", Label: "CA certificate file", File: true, Help: "A PEM file to trust in place of the system's authorities."},
	{
		Name: "profile", Label: "AWS profile",
		Help: "With no keys, credentials come from the environment, this profile or the machine's role.",
	},
	{Name: "session_token", Label: "Session token", Secret: true, Help: "For temporary keys."},
	{
		Name: "anonymous", Label: "Anonymous", Choices: []string{"false", "true"}, Help: "Sends no credentials, for a public bucket.",
		ChoiceLabels: map[string]string{"false": "No", "true": "Yes"},
	},
	{
		Name: "iam_role", Label: "Role for Redshift",
		Help: "An ARN, or default. With none, COPY and UNLOAD are given this connection's keys.",
	},
	{
		Name: "sse", Label: "Encryption", Choices: []string{bucketDefault, "AES256", "aws:kms", "aws:kms:dsse"},
		Help: "The server-side encryption of new objects.",
		ChoiceLabels: map[string]string{
			"default": "The bucket's own", "AES256": "S3's keys (AES256)",
			"aws:kms": "A KMS key (aws:kms)", "aws:kms:dsse": "A KMS key, twice (aws:kms:dsse)",
		},
	},
	{Name: "kms_key", Label: "KMS key", Help: "A key's ID, ARN or alias. It turns aws:kms on."},
	{
		Name: "acl", Label: "ACL", Help: "The canned ACL of new objects.",
		Choices: []string{bucketDefault, "bucket-owner-full-control", "bucket-owner-read", "private", "authenticated-read", "public-read"},
		ChoiceLabels: map[string]string{
			"default": "The bucket's own", "bucket-owner-full-control": "Bucket owner has full control",
			"bucket-owner-read": "Bucket owner can read", "private": "Private",
			"authenticated-read": "Any AWS user can read", "public-read": "Anyone can read",
		},
	},
	{
		Name: "requester_pays", Label: "Requester pays", Choices: []string{"false", "true"},
		Help:         "Accepts the charges of a Requester Pays bucket.",
		ChoiceLabels: map[string]string{"false": "No", "true": "Yes"},
	},
}

func checkOptions(query url.Values) error {
	if err := connectors.CheckOptions("an S3 connection", options, query); err != nil {
		return err
	}

	endpoint := query.Get("endpoint")
	hasScheme := strings.HasPrefix(endpoint, "https://") || strings.HasPrefix(endpoint, "http://")
	if query.Has("endpoint") && !hasScheme {
		return errcode.InvalidURL.Errorf("the endpoint must start with https:// or http://")
	}
	if query.Get("kms_key") != "" && query.Get("sse") == "AES256" {
		return errcode.InvalidURL.Errorf("kms_key cannot go with sse=AES256; use aws:kms")
	}

	return nil
}

// objectSettings is what each new object is given. An empty part is left to the bucket.
type objectSettings struct {
	encryption types.ServerSideEncryption
	kmsKey     *string
	acl        types.ObjectCannedACL
}

func readObjectSettings(query url.Values) (p objectSettings) {
	if key := query.Get("kms_key"); key != "" {
		p.encryption = types.ServerSideEncryptionAwsKms
		p.kmsKey = &key
	}
	if sse := query.Get("sse"); sse != "" && sse != bucketDefault {
		p.encryption = types.ServerSideEncryption(sse)
	}
	if acl := query.Get("acl"); acl != bucketDefault {
		p.acl = types.ObjectCannedACL(acl)
	}
	return p
}

// configSources returns what the URL adds to AWS's usual settings.
func configSources(address *url.URL) ([]func(*config.LoadOptions) error, error) {
	query := address.Query()
	sources := []func(*config.LoadOptions) error{
		config.WithRegion(query.Get("region")), config.WithSharedConfigProfile(query.Get("profile")),
		// The SDK's 15 minutes are short for a COPY, and every role allows an hour.
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { o.Duration = max(o.Duration, time.Hour) }),
	}
	keyID := address.User.Username()
	secret, _ := address.User.Password()
	switch anonymous := query.Get("anonymous") == "true"; {
	case (secret == "") != (keyID == ""):
		return nil, errcode.InvalidURL.Errorf("give both the access key ID and the secret access key, or neither")
	case anonymous && secret != "":
		return nil, errcode.InvalidURL.Errorf("an anonymous connection takes no keys")
	case anonymous:
		sources = append(sources, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	case secret != "":
		keys := credentials.NewStaticCredentialsProvider(keyID, secret, query.Get("session_token"))
		sources = append(sources, config.WithCredentialsProvider(keys))
	}

	if path := query.Get("ca_file"); path != "" {
		certificates, err := readAuthorities(path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, config.WithCustomCABundle(bytes.NewReader(certificates)))
	}

	return sources, nil
}

func readAuthorities(path string) ([]byte, error) {
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("cannot read ca_file: %w", err)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(certificates) {
		return nil, errcode.InvalidURL.Errorf("ca_file %s holds no certificate in PEM form", path)
	}
	return certificates, nil
}
