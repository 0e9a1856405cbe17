package transform_test

import (
	"flag"
	"testing"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
