package designer

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// preferencesController applies and saves what the user's preferences hold: the theme, the recent projects and their tabs.
type preferencesController struct{ *shared }

func newPreferencesController(s *shared) *preferencesController {
	c := &preferencesController{s}
	c.applyTheme()
	fyne.CurrentApp().Settings().AddListener(func(fyne.Settings) { c.applyTheme() })
	return c
}

func (c *preferencesController) chooseTheme(chosen prefs.Theme) {
	c.prefs.Theme = chosen
	c.applyTheme()
	c.save()
}

func (c *preferencesController) applyTheme() {
	dark := c.prefs.Theme == prefs.Dark
	if c.prefs.Theme == prefs.System {
		dark = fyne.CurrentApp().Settings().ThemeVariant() == theme.VariantDark
	}
	draw.SetDark(dark)
}

// addRecent puts the open project first among the recent ones.
func (c *preferencesController) addRecent() {
	if p := c.docs.Project; !p.IsUntitled() {
		c.prefs.AddRecent(p.Project.Path())
		c.save()
	}
}

// rememberTabs notes the open tabs, for the next time that the project is opened.
func (c *preferencesController) rememberTabs() {
	if p := c.docs.Project; !p.IsUntitled() && c.prefs.SetTabs(p.Project.Path(), c.docs.TabNames()) {
		c.save()
	}
}

func (c *preferencesController) save() {
	c.prefs.Save(func(err error) {
		if err != nil {
			c.toast.Warn("Your preferences were not saved. " + kit.Sentence(err.Error()))
		}
	})
}
