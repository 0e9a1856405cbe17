package designer

import (
	"path/filepath"
	"slices"

	"stevedore/app/internal/session/scripttests"
	"stevedore/internal/workspace/testcase"
)

// testController fills the Tests panel, and makes a test from the preview.
type testController struct {
	*shared
	code    *codeController
	results *resultsController
	model   *scripttests.Model
}

func newTestController(s *shared, code *codeController, results *resultsController) *testController {
	c := &testController{shared: s, code: code, results: results, model: scripttests.New(s.docs)}
	c.model.OnChange = func() { s.panels.ShowTests(c.model, results.namesIn) }
	s.panels.Tests.OnRun = c.runOrStop
	s.panels.Preview.OnMakeTest = code.afterApplying(c.makeTest)
	return c
}

// list follows the opening of the panel.
func (c *testController) list() {
	if c.panels.Current() == &c.panels.Tests.Tab {
		c.model.List()
	}
}

func (c *testController) runOrStop() {
	if c.model.IsRunning {
		c.model.Cancel()
		return
	}
	c.code.applyThen(func() { c.runAll("") })
}

// runAll then shows the first test that has failed, or else the one at a path.
func (c *testController) runAll(shown string) {
	c.model.RunAll(func() {
		tests := c.model.Tests
		if failed := slices.IndexFunc(tests, func(t scripttests.Test) bool { return !t.Result.Passed }); failed >= 0 && shown == "" {
			shown = tests[failed].Path
		}
		if shown != "" {
			c.panels.Tests.Pick(shown)
		}
	})
	c.panels.Open(&c.panels.Tests.Tab)
}

func (c *testController) makeTest() {
	node := c.code.canvas.selectedNode()
	switch {
	case node == nil:
		c.toast.Warn("Select the component whose rows the test is to check.")
	case c.docs.Project.IsUntitled():
		c.toast.Warn("Save the project first. Its tests are files in its folder.")
	default:
		c.model.Make(node.ID, c.made)
	}
}

func (c *testController) made(test scripttests.Made, err error) {
	if !c.failed("The test was not made", err) {
		c.toast.Info(testcase.MadeMessage(filepath.Base(test.Path), test.Gaps))
		c.runAll(test.Path)
	}
}
