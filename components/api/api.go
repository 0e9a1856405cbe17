package api

import "stevedore/components"

// Specs returns the family's components.
func Specs() []components.Spec { return nil }
