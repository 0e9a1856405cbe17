package resolve

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
	"stevedore/internal/secret"
)

// RowSecrets are the secrets that a script's expressions, or a server's replies, can put into rows.
// Rows are searched for these alone, since data may hold any other by chance.
type RowSecrets struct {
	scope *Scope
	sent  secret.Redactor // those that a server has been given

	mu    sync.Mutex
	texts []string
}

// NewRowSecrets returns an empty set, for the script of a scope.
func NewRowSecrets(scope *Scope) *RowSecrets { return &RowSecrets{scope: scope} }

// Add takes the secrets that a node's expressions use.
func (r *RowSecrets) Add(expressions []template.Part) {
	redactor := r.scope.options.Secrets
	var found []string
	for _, part := range expressions {
		if part.Name == "" {
			if r.scope.options.IsCalled { // the caller may have injected one
				found = append(found, redactor.Known(part.Text)...)
			}
			continue
		}
		value, _ := r.scope.Lookup(part.Name)
		isText := value.Type.Kind == record.Text // a number or a date is too like the data around it
		if isText && r.scope.HoldsSecret(part.Name, value) {
			found = append(found, redactor.Known(value.Text)...)
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	found = append(found, r.texts...)
	slices.Sort(found)
	r.texts = slices.Compact(found)
}

// AddSent takes the secrets in a text that goes to a server.
func (r *RowSecrets) AddSent(text string) {
	for _, found := range r.scope.options.Secrets.Known(text) {
		r.sent.Add(found)
	}
}

func (r *RowSecrets) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.texts
}

func containsAny(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(one string) bool { return strings.Contains(text, one) })
}

// AreIn tells whether an encoded batch holds any of the secrets.
func (r *RowSecrets) AreIn(encoded []byte) bool {
	isIn := func(one string) bool { return bytes.Contains(encoded, []byte(one)) }
	return slices.ContainsFunc(r.all(), isIn) || len(r.sent.Known(string(encoded))) > 0
}

// MaskEchoes leaves out the secrets that a server has repeated in a record, from the raw text too.
func (r *RowSecrets) MaskEchoes(reject record.Reject) record.Reject {
	for _, echo := range r.sent.Known(reject.Raw) {
		reject.Raw = strings.ReplaceAll(reject.Raw, echo, lost)
		reject.Mark = [2]int{}
	}
	return maskValues(reject, func(text string) bool { return len(r.sent.Known(text)) > 0 })
}

// MaskReject leaves out each value that holds a secret. The raw text is the source's own, so it stays.
func (r *RowSecrets) MaskReject(reject record.Reject) record.Reject {
	secrets := r.all()
	if len(secrets) == 0 {
		return reject
	}
	return maskValues(reject, func(text string) bool { return containsAny(text, secrets) })
}

func maskValues(reject record.Reject, holdsSecret func(text string) bool) record.Reject {
	if holdsSecret(reject.Value) {
		reject.Value = lost
	}

	reject.Row = slices.Clone(reject.Row)
	for i, text := range reject.Row {
		if text != nil && holdsSecret(*text) {
			reject.Row[i] = new(lost)
		}
	}

	return reject
}

// LostValue is what MaskReject puts in the place of a value.
const LostValue = lost

// CheckRejectWhole refuses to replay a row that MaskReject has taken a value from.
func CheckRejectWhole(reject record.Reject) error {
	isLost := func(text *string) bool { return text != nil && *text == lost }
	if slices.ContainsFunc(reject.Row, isLost) || reject.Row == nil && strings.Contains(reject.Raw, lost) {
		return errcode.SecretNotKept.Errorf(
			"the row of %s held a secret, which was not kept with it; correct that value, or load the row in a new run", reject.Place())
	}
	return nil
}

// MaskRows hides the secrets in rows that are only to be looked at.
func (r *RowSecrets) MaskRows(batch *record.Batch) {
	secrets := r.all()
	if len(secrets) == 0 {
		return
	}

	for i, column := range batch.Columns {
		if column.Type.Kind != record.Text && column.Type.Kind != record.JSON {
			continue
		}
		masked := record.Column{Type: column.Type}
		for row := range column.Len() {
			if text := string(column.Bytes(row)); containsAny(text, secrets) {
				masked.AppendBytes([]byte(r.scope.options.Secrets.Redact(text)))
			} else {
				masked.AppendFrom(&column, row)
			}
		}
		batch.Columns[i] = masked
	}
}
