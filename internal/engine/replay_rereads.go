package engine

import (
	"cmp"
	"context"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/writelog"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// rejectedInput is a file that some rejects were read from, or a source that reads none. Its digests are those of a writelog.Write.
type rejectedInput struct {
	file     string
	contents string // of the file, or the source's settings
	path     string
}

func contentsOf(input rejectedInput) string { return input.contents }
func pathOf(input rejectedInput) string     { return input.path }

// checkRereads looks for a later run that has read the rejects' input again, and may have appended them.
func (c *replayChecker) checkRereads(
	ctx context.Context, x *execution, groups []rejectGroup, writes map[string]tableHistory,
) error {
	for _, target := range replayTargets(x) {
		appends := writes[target.ID].Appends
		if appends == nil {
			continue
		}

		inputs, err := rejectedInputs(x, target, writes[target.ID].SinceRejects)
		if err != nil {
			return err
		}

		table := x.marks.TableWrite(target).Table
		if later, _, found := lastToRead(appends, inputs, contentsOf); found {
			c.say(&c.Doubts, "run %d has since loaded the same input into %s, so these rows may be there already", later.Run, table)
			continue
		}

		later, input, found := lastToRead(appends, inputs, pathOf)
		if found && !c.refusesDuplicates(ctx, groups, target.ID) {
			c.say(&c.Doubts, "run %d has since loaded %s into %s again, with other contents. "+
				"If these rows were corrected in that file, they are there already", later.Run, input.file, table)
		}
	}

	return nil
}

// lastToRead returns the latest append that has one digest of some input.
func lastToRead(
	appends []writelog.Append, inputs []rejectedInput, digest func(rejectedInput) string,
) (writelog.Append, rejectedInput, bool) {
	byDigest := map[string]rejectedInput{}
	for _, input := range inputs {
		byDigest[digest(input)] = input
	}

	for _, later := range slices.Backward(appends) {
		for _, read := range later.Inputs {
			if input, found := byDigest[read]; found {
				return later, input, true
			}
		}
	}

	return writelog.Append{}, rejectedInput{}, false
}

// rejectedInputs returns the inputs of the rejects that go to a target. It reads the rejects only if a later run has shared an input.
func rejectedInputs(x *execution, target *plan.Node, since writelog.SinceRejects) ([]rejectedInput, error) {
	inputs, err := inputsOf(x.replay, target.ID, since.Inputs)
	if err != nil {
		return nil, err
	}

	_, _, sharesContents := lastToRead(since.Appends, inputs, contentsOf)
	_, _, sharesPath := lastToRead(since.Appends, inputs, pathOf)
	if !sharesContents && !sharesPath {
		return nil, nil
	}

	hasRejects := map[string]bool{}
	for _, input := range inputs {
		hasRejects[input.file] = false
	}

	allFromFiles := true
	note := func(reject record.Reject) error {
		if _, isFile := hasRejects[reject.File]; isFile {
			hasRejects[reject.File] = true
		} else {
			allFromFiles = false
		}
		return nil
	}
	for entry, groups := range x.replay.groups {
		if !x.plan.Node(entry).Reaches(target) {
			continue
		}
		for _, group := range groups {
			if err := group.Each(note); err != nil {
				return nil, err
			}
		}
	}

	return slices.DeleteFunc(inputs, func(input rejectedInput) bool { return allFromFiles && !hasRejects[input.file] }), nil
}

// inputsOf takes apart the Inputs of the first run's write. Each source has put there its settings, then each file's path and contents.
func inputsOf(p *replayPlan, target string, digests []string) (inputs []rejectedInput, err error) {
	names := map[string][]string{} // of the files, by the digests of their contents
	for _, source := range dataUpstream(cmp.Or(p.original.then.Node(target), p.whole.Node(target))) {
		if !source.Is(components.Source) {
			continue
		}
		checkpoint, err := p.checkpoints(source.ID)
		if err != nil {
			return nil, err
		}
		for _, file := range checkpoint.Files {
			contents := watermark.Digest(file.SHA256)
			names[contents] = append(names[contents], file.Name)
		}
	}

	isContents := func(at int) bool { return at < len(digests) && names[digests[at]] != nil }
	for at, digest := range digests {
		switch {
		case at > 0 && isContents(at):
			for _, name := range names[digest] {
				inputs = append(inputs, rejectedInput{file: name, contents: digest, path: digests[at-1]})
			}
		case !isContents(at+1) && !isContents(at+2): // the settings of a source that read no file
			inputs = append(inputs, rejectedInput{contents: digest})
		}
	}

	return inputs, nil
}

// refusesDuplicates tells whether a target's table would reject a row that it has already. It connects.
func (c *replayChecker) refusesDuplicates(ctx context.Context, groups []rejectGroup, id string) bool {
	x, err := c.newExecution(groups, connect.ReadOnly)
	if x == nil {
		return false
	}

	d := designRunOf(x)
	defer d.close()
	if err != nil {
		return false
	}

	d.prepareAll(ctx)
	target := d.node(id)
	table := target.writes.table()
	if table == nil || table.Found == nil || len(table.Found.Key) == 0 {
		return false
	}

	// A key that the table makes up itself is new each time.
	columns := d.describe(target).Inputs[script.In]
	return !slices.ContainsFunc(table.Found.Key, func(name string) bool {
		at := connectors.SchemaOf(table.Found.Columns).Index(name)
		return columns.Index(name) < 0 || at < 0 || table.Found.Columns[at].Generated
	})
}
