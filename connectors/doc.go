// Package connectors is the contract between the engine and a database, a store of files or another service.
//
// A connector is a function that returns a [Driver]. For a database, the Driver opens a [Session], which describes its
// SQL in a [Dialect] and sends rows through a [Loader]. For files it opens a [Store], and for anything else a [Service].
// The engine begins and commits every transaction. connectors/sqlite is a small database connector to start from, and
// connectors/s3 a store; both use only public packages.
//
// # Optional interfaces
//
// All else is optional, and found by a type assertion. Assert each one that you mean to implement, as in
// var _ connectors.Reader = (*session)(nil), since a method with a wrong signature is otherwise ignored.
//
// On a Session:
//
//	Interface           Enables                                     Without it
//	Reader              Read table, previews, watermarks, Staging   They fail. The conformance suite needs it
//	                    and the checking of a load
//	Browser             The database browser, and the server's      Nothing is listed
//	                    version in a connection test
//	Snapshotter         Split reads that all see one moment         A split read runs on one session
//	SnapshotReserver    Preparing a snapshot for its readers        ExportSnapshot is not told how many there are
//	Sampler             A limit on a preview's rows, for a driver   A preview stops reading when it has enough
//	                    that fetches a whole result first
//	Unloader            Reading by way of a TransferStore           Read table refuses a store
//	TypeFinder          Creating columns of user-defined types      Such a column gets a standard type
//	BatchWriter         Parallel load. List BatchWrites in          Parallel load refuses the connection
//	                    Driver.Capabilities too
//	Streamer            Named load streams, with rejects logged     The Vertica bulk loader refuses the connection
//	                    on the server
//	CommitVerifier      Finding out, after a crash, whether a       The user must look in the table
//	                    commit took effect
//	Rehearser           A rehearsal that tests keys and other       A rehearsal makes only each Column's checks
//	                    constraints
//	DryRunSession       A rehearsal that runs only SELECTs          What Rehearse returns runs all SQL, and is rolled back
//	InstanceIdentifier  Knowing one database by any address         Only its address identifies it
//	TransactionLister   Watermarks that wait for the transactions   A watermark relies on its look-back margin alone
//	                    that were open
//	LockInspector       Naming the holder of a lock, and stopping   A wait for a lock names no holder
//	                    a run that would wait for itself
//	StructureReader     Copying keys, indexes, defaults and checks  A copy has only types, NOT NULL and the primary key
//	TableDefiner        Creating those in a copy                    The same
//	MultiSchema         Copying all of a database's schemas         The whole database is the default schema
//	ForeignKeySuspender Changing tables that refer to one another   Parents are loaded first, and cycles are refused
//	OwnSchemaLister     Leaving out another database's schemas      All that the Browser lists are copied
//	Widener             Widening a column for a value               The value's row is rejected
//	RowLocator          A sync's deleting one of two equal rows     It goes by the rows' values
//	StatementTrier      Rejecting a row that update or delete fails  The first such row fails the load
//	Normalizer          A sync's knowing how a value is respelled   Such a row is updated every time
//	RowCopier           Copying rows without parsing them           They are read and loaded like any others
//
// On a Loader:
//
//	Interface      Enables                                          Without it
//	Finisher       Counts and refusals after the last batch         Load reports them for each batch
//	Completer      Work after the last row, before the commit       None is done
//	InsertCounter  Separate counts of an upsert's new rows          They are known only where no other session can write
//	CycleLoader    Rows that refer to one another, in a statement   They go to Load, and the server may refuse them
//	io.Closer      Clean-up, however the load ends                  None is done
//
// On a Store, and on the reader that its Open returns:
//
//	Interface      Enables                                          Without it
//	Uploader       Uploading before the databases commit, and       The file is sent with Put after they have committed
//	               publishing after
//	TransferStore  Bulk loads and unloads through the store. List   Write table and Read table refuse it as their store
//	               BulkTransfer in Driver.Capabilities too
//	io.Closer      Closing it, by whoever opened it                 Nothing is closed
//	Checksummed    Checking a download against its checksum         The download is not checked
//
// # Packages for a connector's author
//
//	record         Rows, columns and types
//	errcode        The kinds of error by which the engine decides to retry, or reports a commit as unknown
//	columncheck    Checks that find the values which a column would round, cut or refuse
//	cleartext      The rule that no password goes to another machine without TLS
//	sqlscan        The keywords of a statement
//	probe          Steps for a Driver's Probes
//	connectortest  The conformance suite
package connectors
