package formats

// WithoutFooter returns a sink that passes on all rows but the last few.
func WithoutFooter(next Sink, count int, omitted *Omissions) Sink {
	if count == 0 {
		return next
	}
	return &footerSkipper{next: next, count: count, omitted: omitted}
}

type footerSkipper struct {
	next    Sink
	count   int
	omitted *Omissions
	held    RowQueue // the rows that may turn out to be the footer
}

func (f *footerSkipper) Row(row *Row) error {
	f.held.Push(row)
	return f.release(f.count)
}

func (f *footerSkipper) release(keep int) (err error) {
	for f.held.Len() > keep && err == nil {
		err = f.next.Row(f.held.Pop())
	}
	return err
}

func (f *footerSkipper) Block(block *Block) error {
	given := block.Len() - f.count
	if given <= 0 {
		return RowSink(f.Row).Block(block)
	}
	if err := f.release(0); err != nil {
		return err
	}
	if err := f.next.Block(block.Slice(0, given)); err != nil {
		return err
	}
	return RowSink(f.Row).Block(block.Slice(given, block.Len()))
}

func (f *footerSkipper) End() error {
	if err := f.next.End(); err != nil {
		return err
	}
	for f.held.Len() > 0 {
		row := f.held.Pop()
		f.omitted.Add(row.Line, footerReason, row.Raw)
	}
	return nil
}
