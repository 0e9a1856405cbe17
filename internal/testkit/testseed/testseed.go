// Package testseed fixes the seed of rapid's property tests, so that every `make test` meets the same inputs.
// A test imports it for that effect alone. The flag -rapid.seed chooses another seed, as `make fuzz` does.
package testseed

import (
	"flag"

	_ "pgregory.net/rapid" // it defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
