// Package quietinit mutes the standard logger while Fyne's packages are initialised. Under the C locale, which is
// usual on servers, they log a three-line error that would otherwise come before the output of every command.
//
// Go initialises packages in the order of their paths, as far as their imports allow. Fyne's
// wait for text/template, which comes after this one, so this package must import nothing more.
package quietinit

import (
	"io"
	"log"
	"os"
)

func init() { log.SetOutput(io.Discard) }

// End restores the logger.
func End() { log.SetOutput(os.Stderr) }
