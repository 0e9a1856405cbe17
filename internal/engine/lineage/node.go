package lineage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr"
	"stevedore/internal/script"
)

const undeclared = "the component does not say"

// nodeBuilder adds the columns of one node to the Graph.
type nodeBuilder struct {
	*builder
	planned   *plan.Node
	node      *node
	described engine.NodeDesign
	inlets    map[string][]*inlet
	caption   string
}

// inlet is an input whose columns can be found by name.
type inlet struct {
	input
	names nameIndex
}

func newNodeBuilder(b *builder, planned *plan.Node, n *node) *nodeBuilder {
	inlets := map[string][]*inlet{}
	for _, in := range n.inputs {
		inlets[in.link.ToPort] = append(inlets[in.link.ToPort], &inlet{input: in, names: nameIndex{schema: in.port.schema}})
	}
	return &nodeBuilder{builder: b, planned: planned, node: n, described: b.design.Nodes[planned.ID], inlets: inlets}
}

func (b *nodeBuilder) addColumns() {
	if b.planned.Is(components.Action) && len(b.planned.Outlets) == 0 {
		if len(b.node.inputs) > 0 {
			b.addUnknown("the values that it takes are not followed further")
		}
		return
	}
	if err := b.derive(); err != nil {
		b.node.output.unknown = b.addUnknown(err.Error())
	}
}

// derive fails if none of the node's columns are known.
func (b *nodeBuilder) derive() error {
	if err := b.checkDescribed(); err != nil {
		return err
	}
	s, err := newSettings(b.planned.Spec, b.planned.Properties, b.resolver)
	if err != nil {
		return err
	}

	b.caption = s.caption(b.planned.Properties)
	schemas := b.schemas()
	declared, err := s.declared(schemas, b.findSource)
	if err != nil {
		return err
	}

	if !b.planned.Is(components.Target) {
		b.addOutput(slices.Concat(s.ofMapping(), declared))
		return nil
	}

	if declared == nil {
		declared = s.ofTarget(schemas)
	}
	if declared == nil {
		return errors.New("it reads and writes by itself, and " + undeclared + " which columns")
	}
	for i, d := range declared {
		b.addDerived(d, i)
	}
	if slices.ContainsFunc(b.planned.Outlets, func(outlet components.Port) bool { return !outlet.Totals && !outlet.Files }) {
		b.node.output.unknown = b.addUnknown(undeclared + " what its own rows are made from")
	}
	return nil
}

// checkDescribed lets a target go on with only its input, since its table may be out of reach or not yet there.
func (b *nodeBuilder) checkDescribed() error {
	isKnown := b.described.Output != nil && b.described.Unknown == ""
	if b.planned.Is(components.Target) {
		lacksInput := len(b.planned.Spec.Inputs) > 0 && len(b.node.inputs) == 0
		isKnown = b.described.Inputs != nil && !b.planned.Disabled && !lacksInput
	}
	if !isKnown || b.planned.Spec == nil {
		return errors.New(cmp.Or(b.described.Unknown, "it has not been described"))
	}

	for _, in := range b.node.inputs {
		if in.port.schema == nil && !takesNoRows(in.link) {
			return fmt.Errorf("the columns of %s are not known", runreport.NodeName(in.link.Sender.ID))
		}
	}
	return nil
}

func (b *nodeBuilder) schemas() components.Schemas {
	schemas := components.Schemas{Inputs: map[string][]record.Schema{}, Output: b.described.Output}
	if b.planned.Is(components.Target) {
		schemas.Output = nil
		schemas.Table = b.described.Wanted
	}
	for _, in := range b.node.inputs {
		schemas.Inputs[in.link.ToPort] = append(schemas.Inputs[in.link.ToPort], in.port.schema)
	}
	return schemas
}

// addUnknown adds a column that stands for all that is not known here. Every input column leads to it.
func (b *nodeBuilder) addUnknown(reason string) int32 {
	var from []edge
	for _, in := range b.node.inputs {
		if takesNoRows(in.link) {
			continue
		}
		if in.port.schema == nil && !in.link.IsReport() {
			from = append(from, edge{from: in.port.unknown, link: in.link})
		}
		for _, id := range in.port.ids {
			from = append(from, edge{from: id, link: in.link})
		}
	}
	return b.add(Column{Node: b.planned.ID, Kind: Unknown, NotKnown: reason}, from)
}

// addOutput adds each output column as the last derivation of its name says, or else as the Spec implies.
func (b *nodeBuilder) addOutput(derivations []components.Derivation) {
	byName := make(map[string]*components.Derivation, len(derivations))
	for i := range derivations {
		byName[derivations[i].Column] = &derivations[i]
	}

	output := &b.node.output
	output.schema = b.described.Output
	output.ids = make([]int32, len(output.schema))
	isComplete := true
	for i, field := range output.schema {
		d := byName[field.Name]
		if d == nil {
			d = new(b.implied(field.Name, i))
		}
		output.ids[i] = b.addDerived(*d, i)
		isComplete = isComplete && d.Unknown == ""
	}

	if !isComplete && len(b.node.inputs) > 0 { // any input column may be behind those that are not known
		b.addUnknown(undeclared + " where its input's columns go")
	}
}

func (b *nodeBuilder) implied(name string, place int) components.Derivation {
	d := components.Derivation{Column: name}
	if b.planned.Is(components.Source) {
		d.Field = name
		return d
	}

	for link, in := range b.inlets[script.In] {
		if b.planned.Spec.KeepsColumns && in.names.find(name, place) >= 0 {
			d.From = append(d.From, components.InputRef{Link: link, Column: name})
		}
	}
	if d.From == nil {
		d.Unknown = undeclared + " where it comes from"
	}
	return d
}

// addDerived adds the column that has some place in the node's output or table, and the field that is read for it, if any.
func (b *nodeBuilder) addDerived(d components.Derivation, place int) int32 {
	column := Column{Node: b.planned.ID, Name: d.Column, Kind: Derived, Expression: d.Expression, Rule: d.Rule, NotKnown: d.Unknown}
	isTarget := b.planned.Is(components.Target)
	from, missing := b.edgesOf(d, place)
	if missing != "" {
		column.NotKnown = fmt.Sprintf("the input has no column %q", missing)
	}

	source := cmp.Or(d.Source, b.caption)
	if d.Field != "" && d.Field == d.Column && !isTarget {
		column.Kind = SourceField
		column.Table = source
		return b.add(column, from)
	}
	if d.Field != "" {
		field := b.add(Column{Node: b.planned.ID, Name: d.Field, Kind: SourceField, Table: source}, nil)
		from = append(from, edge{from: field})
	}

	if d.Expression == "" {
		column.Rule = joinPhrases(b.renaming(d, from), d.Rule)
	}

	switch {
	case d.Column == "":
		column.Kind = Unknown
		column.Table = d.Table
	case isTarget:
		column.Kind = TargetColumn
		column.Table = cmp.Or(d.Table, b.caption)
	case len(from) > 0 && column.Expression == "" && column.Rule == "" && column.NotKnown == "":
		column.Kind = Passed
	}
	return b.add(column, from)
}

// renaming gives the other names that a column had, unless its rule ends with one, as "sum of amount" does.
func (b *nodeBuilder) renaming(d components.Derivation, from []edge) string {
	var others []string
	for _, e := range from {
		former := b.graph.columns[e.from].Name
		if former != d.Column && !slices.Contains(others, former) && !strings.HasSuffix(d.Rule, " of "+former) {
			others = append(others, former)
		}
	}
	if others == nil {
		return ""
	}
	return "from " + strings.Join(others, " and ")
}

// edgesOf finds the input columns that a derivation names. It also returns the name of one that is not there.
func (b *nodeBuilder) edgesOf(d components.Derivation, place int) (from []edge, missing string) {
	refs := d.From
	if d.Expression != "" {
		refs = slices.Concat(refs, components.FromInput(expr.Columns(d.Expression)...))
	}

	for _, ref := range refs {
		links := b.inlets[cmp.Or(ref.Port, script.In)]
		at := -1
		if ref.Link >= 0 && ref.Link < len(links) {
			at = links[ref.Link].names.find(ref.Column, place)
		}
		if at < 0 {
			missing = ref.Column
			continue
		}
		from = append(from, edge{from: links[ref.Link].port.ids[at], link: links[ref.Link].link})
	}
	return from, missing
}

// takesNoRows is true of a link to an inlet that wants only columns, such as those of a table to create.
func takesNoRows(link *plan.Link) bool { return link.SchemaOnly() && !link.Receiver.SchemaOnly }
