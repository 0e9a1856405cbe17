package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

func (s *session) NewLoader(ctx context.Context, load connectors.Load) (connectors.Loader, error) {
	features, err := s.featuresOf(ctx, load.Table.Name)
	if err != nil {
		return nil, err
	}
	l, err := s.newLoader(ctx, load, features)
	if err != nil || load.KeepSequences {
		return l, err
	}
	l.sequences, err = s.findSequences(ctx, load)
	return l, err
}

func (s *session) newLoader(ctx context.Context, load connectors.Load, features tableFeatures) (*loader, error) {
	attributes, err := s.attributes(ctx, load.Table.Name)
	if err != nil {
		return nil, err
	}
	l := &loader{
		session: s, table: load.Table.Name, copied: load.Table.Name.Name, columns: connectors.SchemaOf(load.Columns).Names(),
		countsChildRows: features.mayRouteRows(), replaces: load.Replaces, log: load.Log, sinceRefusal: 3 * mostRows,
	}
	for _, name := range l.columns {
		i := slices.IndexFunc(attributes, func(a attribute) bool { return a.Name == name })
		if i < 0 {
			return nil, errcode.ColumnMismatch.Errorf("%s has no column %q any more", load.Table.Name, name)
		}
		l.stream.binary = append(l.stream.binary, attributes[i].valueType.binaryEncoder())
		l.reformatters = append(l.reformatters, attributes[i].valueType.reformatter())
	}

	dialect := s.Dialect()
	table := dialect.QuoteTable(load.Table.Name)
	if len(load.Key) > 0 {
		l.upserter, err = s.newUpserter(ctx, load, attributes, features)
		if err != nil {
			return nil, err
		}
		l.copied = l.upserter.sql.staging
		l.into = "pg_temp." + l.copied + " (" + dialect.QuoteAll(l.upserter.staged.Schema.Names()) + ")"
		l.stream.binary = append(l.stream.binary, stagingEncoders()...)
	} else {
		l.into = table + " (" + dialect.QuoteAll(l.columns) + ")"
		l.keys = map[connectors.TableName]*uniqueKey{}
	}
	if slices.ContainsFunc(l.stream.binary, func(form appendValue) bool { return form == nil }) {
		l.stream.binary = nil
	}
	if load.Inserts || features.needsInserts() && l.upserter == nil {
		l.insertRows = cmp.Or(load.BatchSize, mostRows)
	}
	if load.Alone {
		err = s.checkConstraintsAtOnce(ctx, table)
	}
	return l, err
}

// checkConstraintsAtOnce turns a failure at COMMIT into rejects. A table's
// references to itself stay deferred, since a parent may come later in the input.
func (s *session) checkConstraintsAtOnce(ctx context.Context, table string) error {
	names, err := s.List(ctx, `SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint
		WHERE conrelid = $1::regclass AND condeferred AND confrelid <> conrelid`, table)
	if err != nil || len(names) == 0 {
		return err
	}
	return s.Run(ctx, "SET CONSTRAINTS "+strings.Join(names, ", ")+" IMMEDIATE")
}
