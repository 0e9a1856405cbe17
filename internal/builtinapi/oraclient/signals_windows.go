package oraclient

// repairSignalHandlers has nothing to do, since Windows has no signal stack.
func repairSignalHandlers() {}
