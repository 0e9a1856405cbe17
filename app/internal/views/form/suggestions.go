package form

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/expr"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

const noColumns = "No columns yet. Link an input first."

// dropDownOptions returns what a text field's list holds, and what it says when that is nothing. It is nil if there is no list.
func dropDownOptions(f *field) (options func() []kit.Option, emptyText string) {
	context := f.form.context
	switch f.Kind {
	case components.DataType:
		return func() []kit.Option { return Types }, ""
	case components.InputColumn:
		return func() []kit.Option { return columnOptions(context.Node.Input(f.Port)) }, noColumns
	case components.ScriptName:
		return func() []kit.Option { return kit.Options(context.Scripts.OtherNames()...) }, "The project has no other script."
	case components.ScriptVariable:
		return func() []kit.Option { return VariableOptions(context.Scripts.Current()) }, "The script has no variables yet."
	case components.CalledVariable:
		return f.calledVariables, ""
	case components.CalledNode:
		return f.calledNodes, "Choose a script of this project first."
	case components.CalledProperty:
		return f.calledProperties, "Choose a component first."
	}

	return nil, ""
}

// calledScript is the script that the node runs, or nil if that is not one of the project's.
func (f *field) calledScript() *script.Script {
	if name := Text(f.form.context.Node.Value("script")); name != "" {
		return f.form.context.Scripts.Named(name)
	}
	return nil
}

func (f *field) calledVariables() []kit.Option {
	options := VariableOptions(f.calledScript())
	for _, builtIn := range resolve.CallableVariables() {
		if !slices.ContainsFunc(options, func(o kit.Option) bool { return o.Value == builtIn.Name }) {
			options = append(options, kit.Option{Value: builtIn.Name, Label: builtIn.Name, Hint: builtIn.Type.String() + ", built in"})
		}
	}
	return options
}

func (f *field) calledNodes() (options []kit.Option) {
	if called := f.calledScript(); called != nil {
		for _, node := range called.Nodes {
			options = append(options, kit.Option{Value: node.ID, Label: node.ID, Hint: cmp.Or(node.Name, node.Type)})
		}
	}
	return options
}

func (f *field) calledProperties() (options []kit.Option) {
	called := f.calledScript()
	if called == nil {
		return nil
	}

	node := called.Node(Text(f.form.values["node"]))
	if node == nil || f.form.context.Scripts.Spec(node.Type) == nil {
		return nil
	}

	for _, p := range f.form.context.Scripts.Spec(node.Type).Properties {
		option := kit.Option{Value: p.Name, Label: p.Name, Hint: p.Label}
		if isList(p.Kind) {
			option.Hint += " (a list)"
		}
		options = append(options, option)
	}

	return options
}

func columnOptions(schema record.Schema) []kit.Option {
	options := make([]kit.Option, len(schema))
	for i, column := range schema {
		options[i] = kit.Option{Value: column.Name, Label: column.Name, Hint: column.Type.String()}
	}
	return options
}

// VariableOptions are a script's own variables.
func VariableOptions(s *script.Script) (options []kit.Option) {
	if s == nil {
		return nil
	}
	for _, v := range s.Variables {
		if v.Name != "" {
			options = append(options, kit.Option{Value: v.Name, Label: v.Name, Hint: v.Type.String()})
		}
	}
	return options
}

var (
	environmentReference = regexp.MustCompile(`^\$\{env:\w+\}$`)
	openReference        = regexp.MustCompile(`(?:^|[^$])\$\{([\pL\pN_.]*)$`)
	openWord             = regexp.MustCompile(`(?:^|[^\pL\pN_."{:])([\pL_][\pL\pN_]+)$`)
)

// completeVariable offers variables after an open ${.
func completeVariable(before string, variables Variables) []kit.Suggestion {
	return completeReference(before, variables.Options())
}

func completeReference(before string, names []kit.Option) (suggestions []kit.Suggestion) {
	match := openReference.FindStringSubmatch(before)
	if match == nil {
		return nil
	}
	for _, v := range names {
		if strings.Contains(strings.ToLower(v.Value), strings.ToLower(match[1])) {
			erase := utf8.RuneCountInString(match[1])
			suggestions = append(suggestions, kit.Suggestion{Label: v.Value, Hint: v.Hint, Erase: erase, Text: v.Value + "}"})
		}
	}
	return suggestions
}

// CompleteExpression offers variables, and the columns and functions that begin with the word being typed.
func CompleteExpression(before string, columns record.Schema, variables Variables) []kit.Suggestion {
	return complete(before, columns, expr.Functions(), variables)
}

func (f *field) completeExpression(before string) []kit.Suggestion {
	var columns record.Schema
	if f.Kind == components.Expression {
		columns = f.expressionColumns()
	}
	return CompleteExpression(before, columns, f.form.context.Variables)
}

// expressionColumns puts its inlet before each name that several inlets have, as in left.id.
func (f *field) expressionColumns() record.Schema {
	if len(f.MorePorts) == 0 {
		return f.form.context.Node.Input(f.Port)
	}

	var columns record.Schema
	ports := append([]string{f.Port}, f.MorePorts...)
	for _, port := range ports {
		for _, column := range f.form.context.Node.Input(port) {
			alsoHas := func(other string) bool {
				return other != port && f.form.context.Node.Input(other).Index(column.Name) >= 0
			}
			if slices.ContainsFunc(ports, alsoHas) {
				column.Name = port + "." + column.Name
			}
			columns = append(columns, column)
		}
	}
	return columns
}

// sqlFunctions are those that every supported database has.
var sqlFunctions = []expr.Function{
	{Name: "abs"}, {Name: "avg"}, {Name: "coalesce"}, {Name: "count"}, {Name: "length"}, {Name: "lower"}, {Name: "max"}, {Name: "min"},
	{Name: "nullif"}, {Name: "replace"}, {Name: "round"}, {Name: "sum"}, {Name: "trim"}, {Name: "upper"},
}

// completeSQL remembers the node's columns, because half-typed SQL makes it find none.
func (f *field) completeSQL(before string) []kit.Suggestion {
	for _, column := range slices.Concat(f.form.context.Node.Input(f.Port), f.form.context.Node.Output()) {
		if f.columnsSeen.Index(column.Name) < 0 {
			f.columnsSeen = append(f.columnsSeen, column)
		}
	}

	ofRow := completeReference(before, f.rowReferences())
	return append(ofRow, complete(before, f.columnsSeen, sqlFunctions, f.form.context.Variables)...)
}

// rowReferences returns the input's columns as they stand inside ${...}, if the field takes them.
func (f *field) rowReferences() []kit.Option {
	if !f.RowValues {
		return nil
	}

	options := columnOptions(f.form.context.Node.Input(f.Port))
	for i := range options {
		options[i].Value = template.RowPrefix + options[i].Value
	}
	return options
}

func complete(before string, columns record.Schema, functions []expr.Function, variables Variables) []kit.Suggestion {
	suggestions := completeVariable(before, variables)
	match := openWord.FindStringSubmatch(before)
	inText := strings.Count(before, "'")%2 == 1
	if len(suggestions) > 0 || match == nil || inText {
		return suggestions
	}

	word := strings.ToLower(match[1])
	erase := utf8.RuneCountInString(match[1])
	for _, column := range columns {
		if strings.EqualFold(column.Name, word) {
			return nil
		}
		if strings.HasPrefix(strings.ToLower(column.Name), word) {
			text := expr.QuoteColumn(column.Name)
			suggestions = append(suggestions, kit.Suggestion{Label: column.Name, Hint: column.Type.String(), Erase: erase, Text: text})
		}
	}

	for _, function := range functions {
		if strings.HasPrefix(function.Name, word) {
			text := function.Name + "("
			suggestions = append(suggestions, kit.Suggestion{Label: function.Name, Hint: function.Signature, Erase: erase, Text: text})
		}
	}

	return suggestions
}
