package s3

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/require"
)

func TestKeysThatAreNearTheirEndAreRenewedForAGrant(t *testing.T) {
	for left, expected := range map[time.Duration]string{10 * time.Minute: "key2", 5 * time.Hour: "key1"} {
		issued := 0
		provider := aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			issued++
			return aws.Credentials{
				AccessKeyID: fmt.Sprint("key", issued), SecretAccessKey: "secret", CanExpire: true, Expires: time.Now().Add(left),
			}, nil
		}))
		keys, err := freshKeys(t.Context(), provider)
		require.NoError(t, err)
		require.Equal(t, expected, keys.AccessKeyID)
	}
}
