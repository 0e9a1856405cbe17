package dialogs

import (
	"context"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors"
	"stevedore/internal/workspace/connurl"
	"stevedore/internal/workspace/verify"
)

// verifyDialog is the dialog that tests a connector against the server that a connection form names.
type verifyDialog struct {
	Dialogs
	address connurl.Address
	store   string

	results *fyne.Container
	outcome *kit.Text
	job     background.Job
}

func openVerification(d Dialogs, address connurl.Address) {
	v := &verifyDialog{Dialogs: d, address: address, results: kit.Column(8), outcome: kit.NewProblemNote()}
	body := kit.Column(12, kit.NewNote(verify.Plan, draw.Body))
	if stores := v.storeOptions(); len(stores) > 1 {
		body.Add(kit.Labelled("Also load through S3", kit.NewSelect(stores, "", func(name string) { v.store = name }),
			help("Tries the load by way of that connection's bucket too.")))
	}
	body.Add(kit.Grow(kit.Scroll(v.results)))

	dialog := kit.NewDialog(d.Window, "Verify the connection", 640, 560, body).WithNote(v.outcome).Cancel("Close")
	dialog.OnDismiss = v.job.Cancel
	dialog.Button("Start", kit.Primary, v.start).Open()
}

// storeOptions lists the project's stores, if the connector has a use for one.
func (v *verifyDialog) storeOptions() []kit.Option {
	options := []kit.Option{{Label: "No"}}
	probes := v.Project.Driver(v.address.Kind).Probes
	if probes == nil || !slices.ContainsFunc(probes(), func(p connectors.Probe) bool { return p.NeedsStore }) {
		return options
	}
	for _, connection := range v.Project.Settings.Connections {
		if driver := v.Project.Driver(connection.Kind); driver != nil && driver.Offers(connectors.BulkTransfer) {
			options = append(options, kit.Option{Value: connection.Name, Label: connection.Name})
		}
	}
	return options
}

func (v *verifyDialog) start() {
	if v.job.Busy() {
		return
	}

	kit.Replace(v.results)
	v.outcome.SetStyled("Verifying…", draw.Small)
	w := v.Project.Workspace
	setup := v.Project.Setup()
	store := v.store
	background.Run(&v.job, func(ctx context.Context) (verify.Report, error) {
		verifier, err := w.NewAddressVerifier(ctx, setup, v.address, store)
		if err != nil {
			return verify.Report{}, err
		}
		return verifier.Run(ctx, func(result verify.Result) { fyne.Do(func() { v.show(result) }) })
	}, v.finish)
}

var outcomeFonts = map[verify.Outcome]draw.Font{
	verify.Held: draw.Body.In(draw.Green), verify.Failed: draw.Body.In(draw.Red), verify.NotTried: draw.Body.In(draw.Muted),
}

func (v *verifyDialog) show(result verify.Result) {
	outcome := kit.NewLabel(strings.TrimSuffix(kit.Sentence(string(result.Outcome)), "."), outcomeFonts[result.Outcome])
	texts := kit.Column(2, kit.NewNote(kit.Sentence(result.Claim), draw.Body))
	if result.Detail != "" {
		texts.Add(kit.NewNote(kit.Sentence(result.Detail), draw.Small))
	}
	v.results.Add(kit.Row(8, kit.Sized(72, 0, kit.Column(0, outcome)), kit.Grow(texts)))
}

func (v *verifyDialog) finish(report verify.Report, err error) {
	switch {
	case err != nil:
		showFailure(v.outcome, err)
	case len(report.LeftBehind) > 0:
		text := report.Summary() + " These tables could not be dropped: " + strings.Join(report.LeftBehind, ", ")
		v.outcome.SetStyled(text, draw.Small.In(draw.Red))
	case report.Count(verify.Failed) > 0:
		v.outcome.SetStyled(report.Summary(), draw.Small.In(draw.Red))
	default:
		v.outcome.SetStyled(report.Summary(), draw.Small.In(draw.Green))
	}
}
