package expr

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheManualListsEveryFunction(t *testing.T) {
	page, err := os.ReadFile("../../docs/expressions.md")
	require.NoError(t, err)
	var want strings.Builder
	for _, function := range Functions() {
		fmt.Fprintf(&want, "| `%s` | %s |\n", function.Signature, strings.ReplaceAll(function.Help, `\`, `\\`))
	}
	_, listed, _ := strings.Cut(string(page), "| Function | Result |\n|---|---|\n")
	require.Equal(t, want.String(), listed)
}
