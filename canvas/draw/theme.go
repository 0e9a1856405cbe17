package draw

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"stevedore/assets"
)

// Theme gives Fyne's own widgets the palette and fonts that the pen uses.
type Theme struct{}

var (
	regularFont   = fyne.NewStaticResource("Inter-Regular.otf", assets.RegularFont)
	boldFont      = fyne.NewStaticResource("Inter-SemiBold.otf", assets.BoldFont)
	monospaceFont = fyne.NewStaticResource("JetBrainsMono-Regular.ttf", assets.MonospaceFont)
)

var themeColors = map[fyne.ThemeColorName]color.Color{
	theme.ColorNameBackground:          Surface,
	theme.ColorNameButton:              Backdrop,
	theme.ColorNameDisabled:            Faint,
	theme.ColorNameError:               Red,
	theme.ColorNameFocus:               Selected,
	theme.ColorNameForeground:          Ink,
	theme.ColorNameForegroundOnPrimary: OnAccent,
	theme.ColorNameHover:               Shadow,
	theme.ColorNameInputBackground:     Surface,
	theme.ColorNameInputBorder:         BorderStrong,
	theme.ColorNameMenuBackground:      Surface,
	theme.ColorNameOverlayBackground:   Surface,
	theme.ColorNamePlaceHolder:         Faint,
	theme.ColorNamePrimary:             Blue,
	theme.ColorNameScrollBar:           BorderStrong,
	theme.ColorNameScrollBarBackground: None,
	theme.ColorNameSeparator:           Border,
	theme.ColorNameShadow:              Shadow,
}

var themeSizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText:           13,
	theme.SizeNameInnerPadding:   8,
	theme.SizeNameInlineIcon:     16,
	theme.SizeNameInputRadius:    6,
	theme.SizeNameScrollBar:      9,
	theme.SizeNameScrollBarSmall: 4,
}

// Color implements fyne.Theme.
func (Theme) Color(name fyne.ThemeColorName, _ fyne.ThemeVariant) color.Color {
	if name == theme.ColorNameSelection {
		return Fade(Blue, 0.22)
	}
	if c, ok := themeColors[name]; ok {
		return resolve(c)
	}
	if isDark.Load() {
		return theme.DefaultTheme().Color(name, theme.VariantDark)
	}
	return theme.DefaultTheme().Color(name, theme.VariantLight)
}

// SetDark chooses the palette, and repaints every window if that is a change.
func SetDark(on bool) {
	if isDark.Swap(on) != on {
		fyne.CurrentApp().Settings().SetTheme(Theme{})
	}
}

// Font implements fyne.Theme.
func (Theme) Font(style fyne.TextStyle) fyne.Resource {
	switch {
	case style.Symbol:
		return theme.DefaultTheme().Font(style)
	case style.Monospace:
		return monospaceFont
	case style.Bold:
		return boldFont
	}
	return regularFont
}

// Icon implements fyne.Theme.
func (Theme) Icon(name fyne.ThemeIconName) fyne.Resource { return theme.DefaultTheme().Icon(name) }

// Size implements fyne.Theme.
func (Theme) Size(name fyne.ThemeSizeName) float32 {
	if size, ok := themeSizes[name]; ok {
		return size
	}
	return theme.DefaultTheme().Size(name)
}
