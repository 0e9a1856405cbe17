package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASecretIsMaskedWhicheverOfItsCharactersAreEscaped(t *testing.T) {
	var parent Redactor
	parent.Add("a/b c&é😀")
	for _, escaped := range []string{
		`a\/b c&é😀`, `\u0061/b c\u0026\u00E9\ud83d\ude00`, "a/b%20c&%c3%a9%F0%9F%98%80", "a%2fb c%26é😀", "a&#x2F;b c&amp;é😀",
		`a%2Fb\u002bc%26%C3%A9%F0%9F%98%80`,
	} {
		assert.Equal(t, `\/x%20&lt; ****** \n%41`, parent.Child().Redact(`\/x%20&lt; `+escaped+` \n%41`), escaped)
	}
}
