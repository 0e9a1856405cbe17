package connectors

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
)

// CheckOptions refuses an option or a choice that is not known, since a misspelt one could give a weaker connection unseen.
// The subject starts the message, such as "an S3 connection". No value is quoted, since it may be a misplaced password.
func CheckOptions(subject string, known []Option, given url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(known, func(option Option) bool { return option.Name == name })
		if at < 0 {
			var names []string
			for _, option := range known {
				names = append(names, option.Name)
			}
			return errcode.InvalidURL.Errorf("%s has no option %q; it has %s", subject, name, strings.Join(names, ", "))
		}

		choices := known[at].Choices
		if value := given.Get(name); value != "" && choices != nil && !slices.Contains(choices, value) {
			return errcode.InvalidURL.Errorf("the option %s must be one of %s", name, strings.Join(choices, ", "))
		}
	}

	return nil
}
