package tableset

import (
	"context"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// listed is a table or a view that a database has.
type listed struct {
	name   connectors.TableName
	isView bool
}

// Schemas returns those that the choice takes its tables from. An empty name is the connection's default.
func (c *Choice) Schemas(ctx context.Context, source connectors.Session) ([]string, error) {
	browser, ok := source.(connectors.Browser)
	if !ok {
		return nil, components.InvalidPropertyf("from", "this database cannot list its tables")
	}

	_, isMultiSchema := source.(connectors.MultiSchema)
	if c.Schema == "" && !isMultiSchema {
		return []string{""}, nil
	}

	if c.Schema == "" {
		return ownSchemas(ctx, browser)
	}

	all, err := browser.Schemas(ctx)
	if err != nil {
		return nil, err
	}

	name, found := spelling(all, c.Schema)
	if !found {
		err := errcode.TableNotFound.Errorf("the source has no schema %q; it has %s", c.Schema, strings.Join(all, ", "))
		return nil, components.ErrorIn("schema", err)
	}
	return []string{name}, nil
}

func ownSchemas(ctx context.Context, browser connectors.Browser) ([]string, error) {
	if lister, ok := browser.(connectors.OwnSchemaLister); ok {
		return lister.OwnSchemas(ctx)
	}
	return browser.Schemas(ctx)
}

// spelling finds a name as a list has it, in any letter case.
func spelling(names []string, name string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	if at < 0 {
		return name, false
	}
	return names[at], true
}

func listTables(ctx context.Context, session connectors.Session, schema string) ([]listed, error) {
	browser, ok := session.(connectors.Browser)
	if !ok {
		return nil, nil
	}

	names, err := browser.Tables(ctx, schema)
	if err != nil {
		return nil, err
	}

	names = slices.DeleteFunc(names, func(name string) bool { return strings.EqualFold(name, connectors.GuardTable) })
	views, err := viewsAmong(ctx, session, schema, names)
	tables := make([]listed, len(names))
	for i, name := range names {
		tables[i] = listed{name: connectors.TableName{Schema: schema, Name: name}, isView: views[name]}
	}
	return tables, err
}

func viewsAmong(ctx context.Context, session connectors.Session, schema string, names []string) (map[string]bool, error) {
	views := map[string]bool{}
	if reader, ok := session.(connectors.StructureReader); ok {
		objects, err := reader.Objects(ctx, schema)
		for _, object := range objects {
			if object.Kind == connectors.ViewObject {
				views[object.Name] = true
			}
		}
		return views, err
	}

	for _, name := range names {
		table, err := session.Describe(ctx, connectors.TableName{Schema: schema, Name: name})
		if err != nil {
			return nil, err
		}
		views[name] = table != nil && table.IsView
	}
	return views, nil
}
