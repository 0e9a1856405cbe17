// Package draw is the theme and the drawing helpers of the whole window: one palette, one theme,
// and a pen with which a widget repaints itself from its state while Fyne's primitives are reused.
package draw

import (
	"image/color"
	"sync/atomic"
)

// Color names a role in the palette. It is looked up when drawn, so no widget holds a literal colour.
type Color uint8

// The roles.
const (
	None Color = iota
	Surface
	Backdrop
	Border
	BorderStrong
	Ink
	Muted
	Faint
	OnAccent
	Shadow
	Scrim
	Wire
	Selected
	Bar
	BarRaised
	BarHover
	BarMuted
	Blue
	BlueDeep
	Teal
	Violet
	Amber
	Pink
	Green
	Red
	roles
)

type palette [roles]color.NRGBA

var light = palette{
	Surface:      rgb(0xffffff),
	Backdrop:     rgb(0xf5f7fa),
	Border:       rgb(0xe1e6ee),
	BorderStrong: rgb(0xcbd3e0),
	Ink:          rgb(0x182134),
	Muted:        rgb(0x5b6780),
	Faint:        rgb(0x8a95aa),
	OnAccent:     rgb(0xffffff),
	Shadow:       {R: 0x18, G: 0x21, B: 0x34, A: 0x0b},
	Scrim:        {R: 0x13, G: 0x1b, B: 0x2c, A: 0x66},
	Wire:         rgb(0x8c9ab8),
	Selected:     rgb(0xedf1fe),
	Bar:          rgb(0x131b2c),
	BarRaised:    rgb(0x232e47),
	BarHover:     rgb(0x303d5c),
	BarMuted:     rgb(0x9ba8c2),
	Blue:         rgb(0x3560f2),
	BlueDeep:     rgb(0x2549cc),
	Teal:         rgb(0x0d9488),
	Violet:       rgb(0x7c4ddb),
	Amber:        rgb(0xd27407),
	Pink:         rgb(0xc2418c),
	Green:        rgb(0x16a05a),
	Red:          rgb(0xdc3148),
}

var dark = palette{
	Surface:      rgb(0x1a2130),
	Backdrop:     rgb(0x121824),
	Border:       rgb(0x2a3348),
	BorderStrong: rgb(0x3d4965),
	Ink:          rgb(0xe6ebf5),
	Muted:        rgb(0xa5b1ca),
	Faint:        rgb(0x7f8ca8),
	OnAccent:     rgb(0xffffff),
	Shadow:       {A: 0x2c},
	Scrim:        {R: 0x04, G: 0x06, B: 0x0c, A: 0xa8},
	Wire:         rgb(0x6b7a9c),
	Selected:     rgb(0x243258),
	Bar:          rgb(0x0b101a),
	BarRaised:    rgb(0x1f2940),
	BarHover:     rgb(0x303d5c),
	BarMuted:     rgb(0x9ba8c2),
	Blue:         rgb(0x5c85ff),
	BlueDeep:     rgb(0x7597ff),
	Teal:         rgb(0x2cc0b0),
	Violet:       rgb(0xab8bf7),
	Amber:        rgb(0xe89a35),
	Pink:         rgb(0xe873b4),
	Green:        rgb(0x2fb974),
	Red:          rgb(0xf25c70),
}

// isDark is atomic because Fyne asks the theme for colours on its own goroutines too.
var isDark atomic.Bool

func current() *palette {
	if isDark.Load() {
		return &dark
	}
	return &light
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16 & 0xff), G: uint8(hex >> 8 & 0xff), B: uint8(hex & 0xff), A: 0xff}
}

// RGBA implements color.Color.
func (c Color) RGBA() (r, g, b, a uint32) { return current()[c].RGBA() }

// Tint is the pale shade of c that goes behind text or an icon drawn in c.
func Tint(c color.Color) color.Color { return Mix(c, Surface, 0.12) }

// Mix blends the given share of c into base.
func Mix(c, base color.Color, share float32) color.Color {
	top := resolve(c)
	under := resolve(base)
	blend := func(a, b uint8) uint8 { return uint8(float32(a)*share + float32(b)*(1-share)) }
	return color.NRGBA{R: blend(top.R, under.R), G: blend(top.G, under.G), B: blend(top.B, under.B), A: 0xff}
}

// Fade makes c translucent.
func Fade(c color.Color, opacity float32) color.Color {
	faded := resolve(c)
	faded.A = uint8(opacity * 0xff)
	return faded
}

// resolve gives the literal colour, which is what Fyne's texture cache must be keyed by.
func resolve(c color.Color) color.NRGBA {
	switch c := c.(type) {
	case nil:
		return color.NRGBA{}
	case Color:
		return current()[c]
	default:
		literal, _ := color.NRGBAModel.Convert(c).(color.NRGBA)
		return literal
	}
}
