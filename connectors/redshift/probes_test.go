package redshift_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/workspace/verify"
)

// The conformance suite shows that the probes hold on the usual fake.
func TestTheProbesFindAServerThatDiffers(t *testing.T) {
	s := fakeredshift.On(t, switches{LongestLiteral: 65535, HidesErrorsUntilEnd: true})
	s.Connections["db"] += "&error_wait=0"
	s.Cluster.Admin("REVOKE ALL ON svv_all_tables FROM PUBLIC; " +
		"CREATE OR REPLACE FUNCTION standin.shift_to_utc() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END'")
	verifier, err := verify.New(t.Context(), s.Engine(), "db", "s3")
	require.NoError(t, err)
	var failed []string
	for _, check := range verifier.Checks() {
		result, _ := verifier.Try(t.Context(), check)
		if result.Outcome == verify.Failed {
			failed = append(failed, strings.Join(strings.Fields(check.Claim)[:4], " "))
		}
	}

	require.Equal(t, []string{
		"INSERT takes a VARBYTE", "INSERT takes a SUPER", "INSERT takes a GEOMETRY", "the rows that COPY",
		"TIMETZ is stored in", "the schemas of Spectrum",
	}, failed)
}
