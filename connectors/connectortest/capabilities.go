package connectortest

import (
	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

func capabilitiesAreAsClaimed(s *suite) {
	driver := s.subject.Driver
	require.False(s.t, driver.Offers(connectors.BulkTransfer), "BulkTransfer is a capability of stores")

	session := s.openSession()
	defer session.Close()

	writer, isBatchWriter := session.(connectors.BatchWriter)
	require.Equal(s.t, isBatchWriter, driver.Offers(connectors.BatchWrites),
		"Capabilities must list BatchWrites if the sessions are BatchWriters, and only then")
	if isBatchWriter {
		batchesCommitByThemselves(s, session, writer)
	}
}

func batchesCommitByThemselves(s *suite, session connectors.Session, writer connectors.BatchWriter) {
	ctx := s.t.Context()
	s.createWithOldRow()
	table, err := session.Describe(ctx, connectors.TableName{Name: s.table})
	require.NoError(s.t, err)
	require.NotNil(s.t, table)

	require.NoError(s.t, writer.Truncate(ctx, table.Name))
	s.requireRows()

	batch := record.NewBatch(connectors.SchemaOf(table.Columns))
	require.NoError(s.t, batch.Columns[0].AppendText([]byte("1")))
	require.NoError(s.t, batch.Columns[1].AppendText([]byte("new")))
	batch.EndRow(record.Origin{}, nil)

	loader, err := writer.NewBatchLoader(ctx, connectors.Load{Table: table, Columns: table.Columns})
	require.NoError(s.t, err)

	committed, refused, err := loader.CommitBatch(ctx, batch)
	require.NoError(s.t, err)
	require.Empty(s.t, refused)
	require.EqualValues(s.t, 1, committed)
	s.requireRows([]string{"1", "new"})
}
