package s3_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/connectortest"
	"stevedore/connectors/s3"
	"stevedore/internal/testkit/fakes3"
)

func openStore(t *testing.T, address string) connectors.Store {
	store, err := s3.Driver().OpenStore(t.Context(), connectors.Endpoint{URL: address})
	require.NoError(t, err)
	return store
}

func TestConformance(t *testing.T) {
	connectortest.RunStore(t, s3.Driver(), fakes3.Start(t).URL("stage"), "s3://"+fakes3.Bucket+"/tests/")
}

func TestABucketIsFoundInItsOwnRegion(t *testing.T) {
	f, server := onS3(t)
	server.Put("in.csv", []byte("id\n1\n"))
	for i, region := range []string{"", "ap-south-1"} {
		f.Connections["s3"] = strings.Replace(server.URL(""), fakes3.Region, region, 1)
		out := fmt.Sprint("out", i, ".csv")
		f.MustRun(copying("s3", "s3://loads/in*.csv", "s3://loads/"+out))
		require.Equal(t, "id\n1\n", stored(server, out))

		store := openStore(t, f.Connections["s3"])
		access, err := store.(connectors.TransferStore).Credentials(t.Context())
		require.NoError(t, err)
		require.Equal(t, fakes3.Region, access.Region)
		require.NoError(t, store.Put(t.Context(), "s3://loads/a", strings.NewReader("a")))
		require.NoError(t, store.Delete(t.Context(), []string{"s3://loads/a"}))
	}
}

func TestNewObjectsMeetTheBucketsPolicy(t *testing.T) {
	f, server := onS3(t)
	f.Write("in.csv", "id\n1\n")
	f.Write("empty.csv", "id\n")
	for options, demands := range map[string]map[string]string{
		"&sse=AES256&acl=bucket-owner-full-control": {"X-Amz-Server-Side-Encryption": "AES256", "X-Amz-Acl": "bucket-owner-full-control"},
		"&kms_key=alias/loads&acl=default": {
			"X-Amz-Server-Side-Encryption": "aws:kms", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": "alias/loads", "X-Amz-Acl": "",
		},
	} {
		server.SetPolicy(fakes3.Policy{Demands: demands})
		f.Connections["s3"] = server.URL("")
		require.Contains(t, f.Run(copying("s3", "in.csv", "s3://loads/out.csv")).Error.Message, "set the sse, kms_key or acl")

		f.Connections["s3"] += options
		f.MustRun(copying("s3", "in.csv", "s3://loads/out.csv"))
		f.MustRun(copying("s3", "empty.csv", "s3://loads/empty.jsonl"))
		for _, size := range []int{1, 20 << 20} {
			require.NoError(t, openStore(t, f.Connections["s3"]).Put(t.Context(), "s3://loads/part",
				strings.NewReader(strings.Repeat("x", size))))
		}
	}
}

func TestAnExactKeyIsReadWithTheLeastRights(t *testing.T) {
	f, server := onS3(t)
	server.Put("in.csv", []byte("id\n1\n"))
	for address, policy := range map[string]fakes3.Policy{
		server.URL(""):                                          {NoListing: true},
		server.URL("") + "&requester_pays=true":                 {NoListing: true, RequesterPays: true},
		"s3://loads?anonymous=true&endpoint=" + server.Endpoint: {NoListing: true, Public: true},
	} {
		server.SetPolicy(policy)
		f.Connections["s3"] = address
		require.EqualValues(t, 1, f.MustRun(copying("s3", "s3://loads/in.csv", "out.csv")).Loaded)
		require.Contains(t, f.Run(copying("s3", "s3://loads/none.csv", "out.csv")).Error.Message, "or check the key")
		require.Contains(t, f.Run(copying("s3", "s3://loads/*.csv", "out.csv")).Error.Message, "allow s3:ListBucket")
	}
}

func TestARefusalThatIsNotAboutTheKeysIsPassedOn(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	f, server := onS3(t)
	for code, remedy := range map[string]string{
		"InvalidObjectState": "; restore the object", "RequestTimeTooSkewed": "; set this machine's clock", "AllAccessDisabled": "",
	} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			fakes3.Refuse(w, r, http.StatusForbidden, code, "In its own words")
		})
		require.Contains(t, f.Run(copying("s3", "s3://loads/in.csv", "out.csv")).Error.Message, "("+code+": In its own words)"+remedy)
	}
}
