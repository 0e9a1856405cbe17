package errcode

// Faults that arise between one run and another.
var (
	MarkInDoubt     = define(6100, "watermark_in_doubt", "It is unclear which rows of a source its target already has.", "Set the option that the message names, or reset the watermark.")
	DeliveryInDoubt = define(6101, "delivery_in_doubt", "It is unclear whether a staged file or table is a new delivery.", "Set the option that the message names.")
	WaitsOnItself   = define(6102, "waits_on_itself", "The run would wait for a lock that it holds itself.", "Use one connection for each database, and load no table of the project.")
	Superseded      = define(5170, "superseded", "A newer row with this key has been loaded since the row was rejected.", "Dismiss it, or load it as new input.")
)
