package redshift

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheHostNamesTheClusterOrWorkgroup(t *testing.T) {
	for address, expected := range map[string]iamLogin{
		"ann@DW.abc123.eu-west-1.redshift.amazonaws.com/sales?": {
			cluster: "dw", region: "eu-west-1", database: "sales", user: "ann",
		},
		"dw.abc123.cn-north-1.redshift.amazonaws.com.cn?":                        {cluster: "dw", region: "cn-north-1", database: "dev"},
		"bi.123456789012.sa-east-1.redshift-serverless.amazonaws.com:5439/dev?":  {workgroup: "bi", region: "sa-east-1", database: "dev"},
		"dw-endpoint-x1.abc123.eu-west-1.redshift.amazonaws.com?cluster_id=dw2&": {cluster: "dw2", region: "eu-west-1", database: "dev"},
	} {
		settings, err := readSettings("redshift://" + address + "auth=iam")
		require.NoError(t, err)
		require.Equal(t, expected, *settings.iam)
	}
}
