package connectortest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/workspace/verify"
)

// everyCheckHolds runs what `stevedore connections verify` does. A subject that loads through a store gets the checks that need one.
func (s *suite) everyCheckHolds() {
	var writer struct {
		Store string `json:"s3_connection"`
	}
	require.NoError(s.t, json.Unmarshal([]byte("{"+s.Writer+"}"), &writer))
	verifier, err := verify.New(s.t.Context(), s.Engine(), "db", writer.Store)
	require.NoError(s.t, err)
	for _, check := range verifier.Checks() {
		if check.ViaStore != (writer.Store != "") {
			continue
		}
		s.t.Run(check.Claim, func(t *testing.T) {
			result, leftBehind := verifier.Try(t.Context(), check)
			require.Empty(t, leftBehind)
			if result.Outcome == verify.NotTried {
				t.Skip(result.Detail)
			}
			require.Equal(t, verify.Held, result.Outcome, result.Detail)
		})
	}
}
