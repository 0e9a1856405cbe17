package errcode

// Errors of a run as a whole, or between one run and another.
var (
	TooManyErrors = define(6001, "too_many_errors",
		"More rows were rejected than `max_errors` allows.",
		"Mend the rows in the error data, or raise `max_errors`.")
	EmptyInput = define(6002, "empty_input",
		"Replace mode had no rows, and would have emptied the table.",
		"Turn on `allow_empty` if that is intended.")
	MemoryLimit = define(6003, "memory_limit",
		"A node with mass data processing off reached the memory budget.",
		"Turn `mass_data` on, or raise `memory_mb`.")
	SpillFailed = define(6004, "spill_failed",
		"Rows could not be kept in the temporary folder.",
		"Free some space, or point TMPDIR elsewhere.")
	Cancelled = define(6005, "cancelled",
		"The run was cancelled, and its open work rolled back.",
		"Run again.")
	FailReached = define(6006, "fail_reached",
		"The script reached a Fail node.",
		"Read the node's message.")
	Unbalanced = define(6007, "rows_unaccounted",
		"Rows went in that were neither loaded, filtered nor rejected.",
		"Look for a trigger or rule that drops rows.")
	PartialCommit = define(6008, "partial_commit",
		"One connection or file committed and another did not.",
		"Look at each target before you run again.")
	Unexpected = define(6009, "unexpected_error",
		"An error with no entry of its own.",
		"Read the message and its trace.")
	Waiting = define(6010, "waiting",
		"More rows were rejected than allowed, and the run waits for a decision.",
		"Answer it under Tasks, or with `stevedore resolve`.")
	Aborted = define(6011, "aborted",
		"A person answered the run's task with Abort.",
		"Mend the input, and run again.")
	Busy = define(6012, "activity_busy",
		"Another run has the same staging activity or watermark.",
		"Let that run end, or answer its task.")
	NotResumable = define(6013, "not_resumable",
		"The run cannot go on from where it ended.",
		"Start a new run.")
	NotReplayable = define(6014, "not_replayable",
		"Sending only the rejects again would give a wrong result.",
		"Correct the input, and run again.")
	Unverified = define(6015, "verification_failed",
		"The table does not hold what was sent to it.",
		"Look for a trigger that changes values, or another writer.")
	TablesDiffer = define(6050, "tables_differ",
		"A comparison found a difference, or something that it could not compare.",
		"Read the log, or list every difference with `stevedore compare`.")
	PartialInput = define(6060, "partial_input",
		"A sync's input is only a part of its source, so the table's other rows would be deleted.",
		"Set `scope`, or use the mode upsert.")
	LateChangeInDoubt = define(6061, "late_change_in_doubt",
		"A dimension's row is older than a load that may have had its key.",
		"Set `late_changes` to say how long such a change lasts.")
	NotOneRow = define(6075, "not_one_row",
		"Set variables got no row, or more than one.",
		"Give it exactly one row, or set `on_no_rows` or `on_many_rows`.")
	MarkInDoubt = define(6100, "watermark_in_doubt",
		"It is unclear which rows of a source its target already has.",
		"Set the option that the message names, or reset the watermark.")
	DeliveryInDoubt = define(6101, "delivery_in_doubt",
		"It is unclear whether a staged file or table is a new delivery.",
		"Set the option that the message names.")
	CallsCollide = define(6110, "calls_collide",
		"Two calls that go on side by side have the same watermark, staging activity, files or work table.",
		"Give each call its own, or set `parallel` to 1 and leave `workers` empty.")
	NotForWorkers = define(6111, "not_for_workers",
		"The script does something that cannot be made safe on a worker, or that the worker does not allow.",
		"Follow the message, or leave `workers` empty.")
	WorkersFailed = define(6112, "workers_failed",
		"The workers could not make some calls, or their results could not be collected.",
		"Mend what the message names, and resume the run.")
	WaitsOnItself = define(6102, "waits_on_itself",
		"The run would wait for a lock that it holds itself.",
		"Use one connection for each database, and load no table of the project.")
)
