package xlsx

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// DefaultSheet is the name of a sheet that has been given none.
const DefaultSheet = "Sheet1"

// CheckSheetName says why Excel would refuse a name, or change it.
func CheckSheetName(name string) error {
	const forbidden = `: \ / ? * [ ]`
	isForbidden := func(r rune) bool { return r != ' ' && strings.ContainsRune(forbidden, r) }

	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a sheet's name cannot be blank")
	case len(utf16.Encode([]rune(name))) > excelize.MaxSheetNameLength:
		return fmt.Errorf("%q is longer than the %d characters that Excel allows; shorten it", name, excelize.MaxSheetNameLength)
	case strings.ContainsFunc(name, isForbidden):
		return fmt.Errorf("%q holds one of %s, which Excel does not allow in a sheet's name; leave it out", name, forbidden)
	case strings.HasPrefix(name, "'"), strings.HasSuffix(name, "'"):
		return fmt.Errorf("%q starts or ends with an apostrophe, which Excel does not allow; leave it out", name)
	case strings.EqualFold(name, "History"):
		return fmt.Errorf("%q is a name that Excel keeps for itself; choose another", name)
	case !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl), isUnstable(name), characterEscape.MatchString(name):
		return fmt.Errorf("%+q holds a control character, or a code for one such as _x000A_, which Excel would change; leave it out", name)
	}

	return nil
}
