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

	out := &sender{
		session: s, table: load.Table.Name, copied: load.Table.Name.Name, columns: connectors.SchemaOf(load.Columns).Names(),
		countsChildRows: features.mayRouteRows(), replaces: load.Replaces,
	}
	l := &loader{sender: out, sizer: newChunkSizer(), duplicates: duplicateCheck{sender: out}, log: load.Log}
	for _, name := range out.columns {
		i := slices.IndexFunc(attributes, func(a attribute) bool { return a.Name == name })
		if i < 0 {
			return nil, errcode.ColumnMismatch.Errorf("%s has no column %q any more", load.Table.Name, name)
		}
		out.stream.binary = append(out.stream.binary, attributes[i].valueType.binaryEncoder())
		l.reformatters = append(l.reformatters, attributes[i].valueType.reformatter())
	}

	dialect := s.Dialect()
	table := dialect.QuoteTable(load.Table.Name)
	if len(load.Key) > 0 {
		out.upserter, err = s.newUpserter(ctx, load, attributes, features)
		if err != nil {
			return nil, err
		}
		out.copied = out.upserter.sql.staging
		out.into = "pg_temp." + out.copied + " (" + dialect.QuoteAll(out.upserter.staged.Schema.Names()) + ")"
		out.stream.binary = append(out.stream.binary, stagingEncoders()...)
	} else {
		out.into = table + " (" + dialect.QuoteAll(out.columns) + ")"
		l.duplicates.keys = map[connectors.TableName]*uniqueKey{}
	}

	if slices.ContainsFunc(out.stream.binary, func(form appendValue) bool { return form == nil }) {
		out.stream.binary = nil
	}
	if load.Inserts || features.needsInserts() && out.upserter == nil {
		out.insertRows = cmp.Or(load.BatchSize, mostRows)
	}
	if load.SoleWriter {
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
