package extrarows

import (
	"stevedore/internal/formats"
)

// This file finds totals that stand above their rows, as in many tables of statistics.

// dropLeadingTotals takes the first row out of the sample if it holds totals.
func (f *Filter) dropLeadingTotals() error {
	first := f.sample.At(0)
	if first.Fault != nil || !f.mayTotalSample(first) {
		return nil
	}

	discard := formats.RowSink(func(*formats.Row) error { return nil })
	rest := NewFilter(discard, Options{Head: f.Head, Policy: f.Policy, Omitted: &formats.Omissions{}})
	rest.table = newTable(f.Head, f.sample)
	if err := f.Reread(&withoutFirst{Sink: rest}); err != nil {
		return err
	}

	rest.table.totalFound = false
	rest.table.readValues(first)
	verdict, _ := rest.table.classify(first, firstRow)
	leftOut, err := f.leaveOutTotals(first, verdict)
	if leftOut {
		f.sample.Pop()
	}

	return err
}

// mayTotalSample rules out nearly every first row without reading the file again.
func (f *Filter) mayTotalSample(first *formats.Row) bool {
	t := f.table
	traits := t.traitsOf(first)
	if traits.label != noLabel {
		return true
	}
	if traits.textAfter || traits.texts > 1 || traits.dated {
		return false
	}
	defer clear(t.open)

	for i := 1; i < f.sample.Len(); i++ {
		if row := f.sample.At(i); row.Fault == nil {
			t.readValues(row)
			t.addValues()
		}
	}

	t.readValues(first)
	for i, value := range t.values {
		if s := t.open[i]; s.terms > 1 && (s.equals(value) || value > s.magnitude) {
			return true
		}
	}

	return false
}

// withoutFirst passes on all rows but the first.
type withoutFirst struct {
	formats.Sink
	begun bool
}

func (w *withoutFirst) Row(row *formats.Row) error {
	if w.begun {
		return w.Sink.Row(row)
	}
	w.begun = true
	return nil
}

func (w *withoutFirst) Block(block *formats.Block) error {
	if w.begun {
		return w.Sink.Block(block)
	}
	return formats.RowSink(w.Row).Block(block)
}
