package testenv

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.ending = "fail: " + fmt.Sprintf(format, args...)
}
func (r *recorder) Skipf(format string, args ...any) {
	r.ending = "skip: " + fmt.Sprintf(format, args...)
}

func TestAMissingServerFailsATestOnlyInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skip: no pgbouncer", "true": "fail: no pgbouncer"} {
		t.Setenv("CI", ci)
		test := &recorder{TB: t}
		Missing(test, "no %s", "pgbouncer")
		require.Equal(t, want, test.ending)
	}
}
