package table

// Proposals offers a mode that goes by key the primary key of its table.
func (w *writer) Proposals() map[string][]string {
	if !w.TakesKey() || w.Found == nil {
		return nil
	}
	return map[string][]string{"key": w.Found.Key}
}
