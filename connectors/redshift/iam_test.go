package redshift_test

import (
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/fakeredshift"
)

// withIAM returns the cluster's URL with no password, and with more options.
func withIAM(s *site, user, options string) string {
	address, _ := url.Parse(s.Cluster.URL)
	address.User = nil
	if user != "" {
		address.User = url.User(user)
	}
	return address.String() + "&auth=iam&" + options
}

func TestEachIAMLoginGetsAPasswordOfItsOwn(t *testing.T) {
	s := fakeredshift.On(t, switches{Refuses: "poison"})
	s.Exec("CREATE TABLE {t} (v varchar(9))")
	calls := s.Cluster.ServeIAM(t)
	for address, call := range map[string]string{
		withIAM(s, s.Cluster.User,
			"region=eu-west-1&ClusterID=warehouse&AutoCreate=true&db_groups=etl,bi"): "Action=GetClusterCredentials&" +
			"AutoCreate=true&ClusterIdentifier=warehouse&" +
			"DbGroups.DbGroup.1=etl&DbGroups.DbGroup.2=bi&DbName=dev&DbUser=" + s.Cluster.User + "&Version=2012-12-01",
		withIAM(s, "", "region=eu-west-1&cluster_id=warehouse"): "Action=GetClusterCredentialsWithIAM&" +
			"ClusterIdentifier=warehouse&DbName=dev&Version=2012-12-01",
		withIAM(s, "", "region=eu-west-1&workgroup=analytics"): "Action=GetCredentials&DbName=dev&WorkgroupName=analytics",
	} {
		s.Connections["db"] = address
		before := len(calls())
		result := s.Load("v\na\npoison\n", s.Staged(), `"max_errors": 1`) // the refused row is listed on a second connection
		require.Nil(t, result.Error)
		require.Equal(t, []int64{3}, result.RejectLines())
		require.Equal(t, slices.Repeat([]string{call}, 2), calls()[before:])
		require.NotContains(t, result.Log, fakeredshift.TemporaryPassword)
	}
}

func TestAnIAMLoginThatFailsSaysWhy(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Cluster.ServeIAM(t)
	for _, c := range []struct {
		address string
		kind    *errcode.Kind
		reason  string
	}{
		{s.Cluster.URL + "&auth=iam&cluster_id=warehouse", errcode.InvalidURL, "takes no password"},
		{s.Cluster.URL + "&auth=sso", errcode.InvalidURL, "password or iam"},
		{withIAM(s, "", "region=eu-west-1"), errcode.InvalidURL, "cluster_id or workgroup"},
		{withIAM(s, "", "cluster_id=a&workgroup=b"), errcode.InvalidURL, "cluster_id or workgroup"},
		{withIAM(s, "", "cluster_id=warehouse"), errcode.InvalidURL, "set region"},
		{withIAM(s, "ann", "workgroup=analytics"), errcode.InvalidURL, "leave the user empty"},
		{withIAM(s, "", "cluster_id=warehouse&db_groups=etl"), errcode.InvalidURL, "need a user"},
		{withIAM(s, "", "region=eu-west-1&cluster_id=warehouse&profile=none"), errcode.InvalidURL, "cannot read the AWS settings"},
		{withIAM(s, "", "region=eu-west-1&cluster_id=other"), errcode.LoginFailed, "Cluster not found"},
		{withIAM(s, "", "region=eu-west-2&cluster_id=warehouse"), errcode.LoginFailed, "redshift:GetClusterCredentialsWithIAM"},
		{withIAM(s, "", "region=eu-west-2&workgroup=analytics"), errcode.LoginFailed, "redshift-serverless:GetCredentials"},
		{withIAM(s, "nobody", "region=eu-west-1&cluster_id=warehouse"), errcode.LoginFailed, `failed for user "IAM:nobody"`},
	} {
		_, err := version(t, s, c.address)
		require.ErrorContains(t, err, c.reason)
		require.Equal(t, c.kind, errcode.Of(err), err)
		require.NotContains(t, errcode.Trace(err), fakeredshift.TemporaryPassword)
	}
}
