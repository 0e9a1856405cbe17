// Package assets holds the files built into the program, as plain bytes: icons, fonts and the sample project.
package assets

import "embed"

// The fonts of the window. Their licence is in fonts/OFL.txt.
var (
	//go:embed fonts/Inter-Regular.otf
	RegularFont []byte
	//go:embed fonts/Inter-SemiBold.otf
	BoldFont []byte
	//go:embed fonts/JetBrainsMono-Regular.ttf
	MonospaceFont []byte
)

//go:embed icons/*.svg
var icons embed.FS

// Icon returns the SVG icon of that name, or a generic one if there is none.
// Icons are outlines in currentColor, except for "logo".
func Icon(name string) []byte {
	svg, err := icons.ReadFile("icons/" + name + ".svg")
	if err != nil {
		return Icon("component")
	}
	return svg
}
