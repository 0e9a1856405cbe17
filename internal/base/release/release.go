// Package release says which version of the program this is.
package release

import (
	"fmt"
	"runtime/debug"
)

// number is the version that FyneApp.toml gives too.
const number = "0.1.0"

// Version is the release, with the commit that it was built from if that is known.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return number
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return fmt.Sprintf("%s (%.12s)", number, setting.Value)
		}
	}
	return number
}
