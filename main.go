// Stevedore designs and runs data load scripts.
package main

import (
	"stevedore/app"
	"stevedore/builtin"
)

func main() { app.Main(builtin.Specs(), builtin.Drivers()) }
