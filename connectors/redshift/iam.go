package redshift

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/redshift"
	"github.com/aws/aws-sdk-go-v2/service/redshiftserverless"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"stevedore/connectors/errcode"
)

// iamLogin asks AWS for a password. That lasts only 15 minutes, so each login gets its own.
type iamLogin struct {
	cluster, workgroup string // one of them is set
	region, profile    string
	database           string
	user               string // empty for the one that stands for the IAM identity
	groups             []string
	createsUser        bool
}

type credentials struct{ user, password string }

var awsHost = regexp.MustCompile(`^([^.]+)\.[^.]+\.([^.]+)\.(redshift|redshift-serverless)\.amazonaws\.com(?:\.cn)?$`)

// readIAMLogin returns nil for a login by password.
func readIAMLogin(address *url.URL, given map[string]string) (*iamLogin, error) {
	switch given["auth"] {
	case "iam":
	case "", "password":
		for _, name := range []string{"profile", "cluster_id", "workgroup", "region", "db_groups", "auto_create"} {
			if given[name] != "" {
				return nil, errcode.InvalidURL.Errorf("the option %s goes only with auth=iam", name)
			}
		}
		return nil, nil
	default:
		return nil, errcode.InvalidURL.Errorf("auth must be password or iam, not %q", given["auth"])
	}

	createsUser, err := strconv.ParseBool(cmp.Or(given["auto_create"], "false"))
	if err != nil {
		return nil, errcode.InvalidURL.Errorf("auto_create must be true or false, not %q", given["auto_create"])
	}

	l := &iamLogin{
		cluster: given["cluster_id"], workgroup: given["workgroup"], region: given["region"], profile: given["profile"],
		database: address.Path[1:], user: address.User.Username(), createsUser: createsUser,
	}
	if given["db_groups"] != "" {
		l.groups = strings.Split(given["db_groups"], ",")
	}

	l.fillFromHost(address.Hostname())

	password, _ := address.User.Password()
	switch {
	case password != "":
		return nil, errcode.InvalidURL.Errorf("auth=iam takes no password; remove one or the other")
	case (l.cluster == "") == (l.workgroup == ""):
		return nil, errcode.InvalidURL.Errorf("auth=iam needs either cluster_id or workgroup, unless the host is the name that AWS gave")
	case l.workgroup != "" && l.user != "":
		return nil, errcode.InvalidURL.Errorf("Serverless names the user after the IAM identity; leave the user empty")
	case l.user == "" && (l.createsUser || l.groups != nil):
		return nil, errcode.InvalidURL.Errorf("db_groups and auto_create need a user, on a provisioned cluster")
	}

	return l, nil
}

// fillFromHost takes what the options leave out from a name such as dw.abc123.eu-west-1.redshift.amazonaws.com.
func (l *iamLogin) fillFromHost(host string) {
	parts := awsHost.FindStringSubmatch(strings.ToLower(host))
	if parts == nil {
		return
	}

	name := parts[1]
	region := parts[2]
	service := parts[3]
	l.region = cmp.Or(l.region, region)
	switch {
	case l.cluster != "" || l.workgroup != "":
	case service == "redshift":
		l.cluster = name
	default:
		l.workgroup = name
	}
}

func (l *iamLogin) fetch(ctx context.Context) (credentials, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(l.region), config.WithSharedConfigProfile(l.profile))
	if err != nil {
		return credentials{}, errcode.InvalidURL.Errorf("cannot read the AWS settings: %w", err)
	}
	if settings.Region == "" {
		return credentials{}, errcode.InvalidURL.Errorf("neither the host nor the AWS settings name a region; set region")
	}

	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		if ctx.Err() != nil {
			return credentials{}, ctx.Err()
		}
		return credentials{}, errcode.LoginFailed.Errorf(
			"found no AWS credentials; name a profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%w)", err)
	}

	switch {
	case l.workgroup != "":
		return l.forWorkgroup(ctx, settings)
	case l.user != "":
		return l.forUser(ctx, settings)
	}

	return l.forIdentity(ctx, settings)
}

func (l *iamLogin) forWorkgroup(ctx context.Context, settings aws.Config) (credentials, error) {
	reply, err := redshiftserverless.NewFromConfig(settings).GetCredentials(ctx, &redshiftserverless.GetCredentialsInput{
		WorkgroupName: &l.workgroup, DbName: &l.database,
	})
	if err != nil {
		return credentials{}, l.classify(ctx, err, "redshift-serverless:GetCredentials")
	}
	return credentials{aws.ToString(reply.DbUser), aws.ToString(reply.DbPassword)}, nil
}

func (l *iamLogin) forUser(ctx context.Context, settings aws.Config) (credentials, error) {
	reply, err := redshift.NewFromConfig(settings).GetClusterCredentials(ctx, &redshift.GetClusterCredentialsInput{
		ClusterIdentifier: &l.cluster, DbName: &l.database, DbUser: &l.user, DbGroups: l.groups, AutoCreate: &l.createsUser,
	})
	if err != nil {
		return credentials{}, l.classify(ctx, err, "redshift:GetClusterCredentials")
	}
	return credentials{aws.ToString(reply.DbUser), aws.ToString(reply.DbPassword)}, nil
}

func (l *iamLogin) forIdentity(ctx context.Context, settings aws.Config) (credentials, error) {
	reply, err := redshift.NewFromConfig(settings).GetClusterCredentialsWithIAM(ctx, &redshift.GetClusterCredentialsWithIAMInput{
		ClusterIdentifier: &l.cluster, DbName: &l.database,
	})
	if err != nil {
		return credentials{}, l.classify(ctx, err, "redshift:GetClusterCredentialsWithIAM")
	}
	return credentials{aws.ToString(reply.DbUser), aws.ToString(reply.DbPassword)}, nil
}

// classify gives an error its errcode kind. action is the permission that the request needs.
func (l *iamLogin) classify(ctx context.Context, err error, action string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	name := cmp.Or(l.cluster, l.workgroup)
	refusal, refused := errors.AsType[smithy.APIError](err)
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	serverFailed := replied && reply.HTTPStatusCode() >= 500
	if !refused || serverFailed || strings.HasPrefix(refusal.ErrorCode(), "Throttling") {
		return errcode.Unreachable.Errorf("cannot ask AWS for a password for %s: %w", name, err)
	}
	return errcode.LoginFailed.Errorf("AWS gave no password for %s (%s: %s); check its name and region, and allow %s",
		name, refusal.ErrorCode(), refusal.ErrorMessage(), action)
}
