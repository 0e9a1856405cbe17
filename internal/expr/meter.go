package expr

import (
	"context"
	"errors"

	"stevedore/connectors/record"
)

// The work of an evaluation is counted in steps: a byte built, a row visited, or one instruction of a pattern tried on one character.
const (
	stepsBetweenChecks = 1 << 16
	// Where nothing could cancel an evaluation, it may take only so many.
	foldingSteps, propertySteps = 1 << 22, 1 << 26
)

var errTooSlow = errors.New("it takes too long for a property or a default; work it out in Set variables, and use the variable")

// meter counts the steps of one evaluation, and halts it once it is cancelled or has passed a limit.
type meter struct {
	ctx      context.Context
	maxSteps int     // 0 is no limit
	budget   *Budget // nil is no limit

	steps, nextCheck int
	err              error
}

// spend is cheap enough for each row.
func (m *meter) spend(steps int) error {
	m.steps += steps
	if m.steps < m.nextCheck {
		return nil
	}
	return m.check()
}

func (m *meter) check() error {
	if m.err != nil {
		return m.err
	}
	m.err = m.ctx.Err()
	if m.maxSteps > 0 && m.steps > m.maxSteps {
		m.err = errTooSlow
	}
	if m.err == nil {
		m.nextCheck = m.steps + stepsBetweenChecks
	}
	return m.err
}

// Budget is the memory that the evaluations over one batch may use for their results, all together.
type Budget struct{ Bytes int }

// ErrOverBudget says that a batch must be evaluated in smaller parts. It never comes for a single row.
var ErrOverBudget = errors.New("the results for these rows take too much memory at once")

// fitsBudget halts the evaluation if a column that is being built has outgrown the budget.
func (m *meter) fitsBudget(values *record.Column) bool {
	if m.budget != nil && m.err == nil && values.Size() > m.budget.Bytes {
		m.err, m.nextCheck = ErrOverBudget, 0
	}
	return m.err == nil
}

// charge takes a finished column's bytes out of the budget.
func (m *meter) charge(values *record.Column) {
	if m.fitsBudget(values) && m.budget != nil {
		m.budget.Bytes -= values.Size()
	}
}
