package paths

import "stevedore/connectors/errcode"

// AddSplit is Add for an output whose path a value has chosen.
// Nobody has typed that path, so it must also keep off the files that stages still to come have named.
func (g *Guard) AddSplit(output *Use) error {
	if err := g.checkSplit(output); err != nil {
		return err
	}
	return g.Add(output)
}

func (g *Guard) checkSplit(output *Use) error {
	g.mu.Lock()
	defer g.mu.Unlock()

	if g.foreseen == nil {
		uses, err := g.Foreseen()
		if err != nil {
			return err
		}

		g.foreseen = &Index{}
		for _, use := range uses {
			g.foreseen.Add(use)
		}
	}

	for _, conflict := range g.foreseen.Conflicts(output) {
		isOwn := conflict.Earlier.User == output.User
		if !conflict.OfPattern && !isOwn {
			return conflict.Err
		}
	}

	for _, other := range sameFile(g.index.writers, output.File) {
		if other.Owner == output.Owner && other.Name != output.Name {
			return errcode.OutputConflict.Errorf("%s and %s are one file, so the rows of one value would be lost; "+
				"remove the link between them", other.Name, output.Name)
		}
	}

	return nil
}
