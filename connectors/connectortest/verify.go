package connectortest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/workspace/verify"
)

// everyCheckHolds runs what `stevedore connections verify` does.
// A subject that loads through a store gets the checks that need one.
func everyCheckHolds(s *suite) {
	store := ""
	if s.subject.StoreURL != "" {
		store = storeConnection
	}

	verifier, err := verify.New(s.t.Context(), s.Engine(), "db", store)
	require.NoError(s.t, err)
	for _, check := range verifier.Checks() {
		if check.ViaStore != (store != "") {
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
