package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/components"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

func (p *program) loadCommand() *cobra.Command {
	var url, schema, table, mode, rejectsPath string
	var key []string
	var maxErrors int
	var allowEmpty, keepSequences bool
	var command *cobra.Command
	command = p.command("load FILE... --to URL --table TABLE", "Load files into a table, which is created if it is missing", cobra.MinimumNArgs(1), func(ctx context.Context, paths []string) error {
		if url == "" || table == "" {
			return usagef("load needs --to URL and --table TABLE, such as --to sqlite:shop.db --table orders")
		}
		if before, after, dotted := strings.Cut(table, "."); dotted && !command.Flags().Changed("schema") {
			schema, table = before, after
		}
		read, readErr := p.readNode(command, paths)
		setup, err := p.setup(".")
		err = cmp.Or(readErr, err)
		if err == nil {
			_, err = p.ParseAddress(url)
		}
		if err == nil {
			err = p.openProject(projectstore.OpenOrCreate)
		}
		if err != nil {
			return err
		}
		setup.Connections["target"], setup.OneOff = url, true
		load := script.Node{ID: "load", Type: "table.write", Properties: map[string]json.RawMessage{
			"connection": script.Plain("target"), "schema": script.Plain(schema), "table": script.Plain(table), "mode": script.Plain(mode), "key": plainList(key),
			"create": []byte("true"), "allow_empty": strconv.AppendBool(nil, allowEmpty), "max_errors": []byte(strconv.Itoa(maxErrors)),
		}}
		if keepSequences {
			load.Set("keep_sequences", []byte("true"))
		}
		s := script.New("Load " + table)
		s.Nodes = []script.Node{read, load}
		s.Links = []script.Link{{From: read.ID, To: load.ID}}
		p.answersAreFlags = true
		return p.execute(ctx, s, setup, rejectsPath)
	})
	flags := command.Flags()
	flags.StringVar(&url, "to", "", "the database's `URL`, such as sqlite:shop.db or postgres://user@host/shop")
	flags.StringVar(&table, "table", "", "the `TABLE`, or SCHEMA.TABLE")
	flags.StringVar(&schema, "schema", "", "the table's `SCHEMA`; with this flag, a dot in --table is part of the name")
	flags.StringVar(&mode, "mode", "append", "append, replace or upsert")
	flags.StringSliceVar(&key, "key", nil, "a `COLUMN` of the key that upsert goes by, if that is not the primary key")
	flags.IntVar(&maxErrors, "max-errors", 0, "commit only if at most `N` rows are rejected; -1 is no limit")
	flags.BoolVar(&allowEmpty, "allow-empty", false, "let replace empty the table when no row loads")
	flags.BoolVar(&keepSequences, "keep-sequences", false, "do not move a serial or identity column's sequence past the loaded ids")
	addRejectsFlag(command, &rejectsPath)
	p.addRehearseFlag(command)
	p.addReadFlags(command)
	return command
}

func plainList(texts []string) json.RawMessage {
	items := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		items[i] = script.Plain(text)
	}
	list, _ := json.Marshal(items) // each item is JSON already
	return list
}

// readFlags returns the properties of file.read that are flags, by flag name.
func (p *program) readFlags() map[string]components.Property {
	flags := map[string]components.Property{}
	spec := p.Components.Spec("file.read")
	if spec == nil {
		return nil
	}
	for _, property := range spec.Properties {
		name := strings.ReplaceAll(property.Name, "_", "-")
		if property.Kind == components.Boolean && property.Default == "true" {
			name = "no-" + name
		}
		if slices.Contains([]components.PropertyKind{components.Text, components.Integer, components.Boolean, components.Choice}, property.Kind) {
			flags[name] = property
		}
	}
	return flags
}

func (p *program) addReadFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArray("column", nil, "give a column's type, as `NAME:TYPE`; with --no-header, name the columns in order")
	flags.StringArray("column-option", nil, "set an option for one column, as `NAME:OPTION`: format=FORMAT, null=MARKER, trim, round, cut or strip-nul")
	flags.StringArray("rename", nil, "give a column another name, as `OLD=NEW`")
	flags.StringArray("leave-out", nil, "do not read this `COLUMN`")
	for name, property := range p.readFlags() {
		help := strings.TrimSpace(property.Label + ". " + property.Help)
		switch {
		case strings.HasPrefix(name, "no-"):
			flags.Bool(name, false, "Turn off: "+help)
		case property.Kind == components.Boolean:
			flags.Bool(name, false, help)
		case property.Kind == components.Choice:
			flags.String(name, property.Default, help+" One of: "+strings.Join(property.Choices, " "))
		default:
			flags.String(name, property.Default, help)
		}
	}
}

func (p *program) readNode(command *cobra.Command, paths []string) (script.Node, error) {
	node := script.Node{ID: "read", Type: "file.read"}
	node.Set("path", script.Plain(paths[0]))
	if len(paths) > 1 {
		node.Set("more_paths", plainList(paths[1:]))
	}
	for name, property := range p.readFlags() {
		if flag := command.Flags().Lookup(name); flag.Changed && strings.HasPrefix(name, "no-") {
			node.Set(property.Name, strconv.AppendBool(nil, flag.Value.String() != "true"))
		} else if flag.Changed {
			node.Set(property.Name, script.Plain(flag.Value.String()))
		}
	}
	if err := setNameFlags(&node, command); err != nil {
		return node, err
	}
	columns, err := columnFlags(command)
	if err == nil && len(columns) > 0 {
		node.Properties["columns"], err = json.Marshal(columns)
	}
	return node, err
}

// setNameFlags sets Read file's rename and leave_out.
func setNameFlags(node *script.Node, command *cobra.Command) error {
	renamed, renamedErr := command.Flags().GetStringArray("rename")
	leftOut, leftOutErr := command.Flags().GetStringArray("leave-out")
	var pairs []map[string]json.RawMessage
	for _, text := range renamed {
		at := strings.LastIndex(text, "=")
		if at < 1 || at == len(text)-1 {
			return usagef("--rename takes a column's name, an equals sign and its new name, such as 'Order No=order_id'")
		}
		pairs = append(pairs, map[string]json.RawMessage{"from": script.Plain(text[:at]), "to": script.Plain(text[at+1:])})
	}
	if len(pairs) > 0 {
		list, _ := json.Marshal(pairs) // each value is JSON already
		node.Set("rename", list)
	}
	if len(leftOut) > 0 {
		node.Set("leave_out", plainList(leftOut))
	}
	return cmp.Or(renamedErr, leftOutErr)
}

var columnOption = regexp.MustCompile(`^(.+?):(?:(format|null)=(.*)|(trim|round|cut|strip[-_]nul))$`)

// columnFlags returns the items of Read file's columns.
func columnFlags(command *cobra.Command) (columns []map[string]string, err error) {
	typed, typedErr := command.Flags().GetStringArray("column")
	options, optionsErr := command.Flags().GetStringArray("column-option")
	for _, text := range typed {
		column := map[string]string{"name": text}
		if at := strings.LastIndex(text, ":"); at >= 0 {
			column = map[string]string{"name": text[:at], "type": text[at+1:]}
		}
		columns = append(columns, column)
	}
	for _, text := range options {
		parts := columnOption.FindStringSubmatch(text)
		if parts == nil {
			return nil, usagef("--column-option takes a column's name, a colon, and then format=FORMAT, null=MARKER, trim, round, cut or strip-nul")
		}
		i := slices.IndexFunc(columns, func(column map[string]string) bool { return column["name"] == parts[1] })
		if i < 0 {
			i = len(columns)
			columns = append(columns, map[string]string{"name": parts[1]})
		}
		if rule := strings.ReplaceAll(parts[4], "-", "_"); rule != "" {
			columns[i][rule] = "true"
		} else {
			columns[i][parts[2]] = parts[3]
		}
	}
	return columns, cmp.Or(typedErr, optionsErr)
}
