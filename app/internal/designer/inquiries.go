package designer

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/diagram"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
)

// ShowSQL fetches the SQL that makes a target's table fit its input, for the user to review, edit and run.
func (a surroundings) ShowSQL() {
	d, s := a.d, a.d.document.Script()
	if !d.idle() {
		return
	}
	d.online = true
	var job background.Job
	review := d.dialogs().ReviewSQL(d.title(a.id), func() {
		job.Cancel()
		d.checkSoon() // the table may have changed
	})
	review.OnRun = func(definition engine.Definition) {
		withEngine(d, &job, func(ctx context.Context, e *engine.Engine) (struct{}, error) {
			return struct{}{}, e.Apply(mayAsk(ctx, true), definition)
		}, func(_ struct{}, err error) { review.Ran(err) })
	}
	withEngine(d, &job, func(ctx context.Context, e *engine.Engine) (engine.Definition, error) {
		return e.Define(mayAsk(ctx, true), s, a.id)
	}, review.Show)
}

// explainable reports whether the server behind a reject of the shown run can say more about it.
func (d *designer) explainable(reject record.Reject) bool {
	node := d.shown.script.Node(reject.Node)
	return node != nil && diagram.Can[components.RejectExplainer](d.specOf(node))
}

func (d *designer) explain(reject record.Reject) {
	var job background.Job
	show := d.dialogs().RejectDetails(reject, job.Cancel)
	s := d.shown.script
	setup := d.project.Setup()
	setup.Environment = d.shown.environment // only the server that the run used knows the row
	withSetup(d, setup, &job, func(ctx context.Context, e *engine.Engine) (*record.Batch, error) {
		return e.Explain(mayAsk(ctx, true), s, reject)
	}, show)
}
