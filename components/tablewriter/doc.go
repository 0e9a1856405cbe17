// Package tablewriter loads a table for a target component.
//
// The smallest target is a [Writer] and the properties that name its table:
//
//	var archiveSpec = components.Spec{
//		Type: "example.archive", Title: "Archive", Category: components.Targets, Role: components.Target,
//		Inputs:     []components.Port{{Name: "in"}},
//		Properties: []components.Property{tablewriter.ConnectionProperty, tablewriter.SchemaProperty, tablewriter.TableProperty},
//		New: func() components.Step {
//			return &tablewriter.Writer{Destination: tablewriter.Destination{Create: true}, BatchSize: 2048}
//		},
//	}
//
// It creates the table if that is missing, matches columns by name, rejects each row that would not arrive unchanged, and
// loads the rest in the stage's transaction. Rehearsal, replay and watermarks work with it. Declare any other JSON field of
// Writer or [Destination] as a property to let the user set it.
//
// A target that needs more takes one of three ways:
//
//   - To load other rows than its inlet's, or to handle rejects itself, it embeds Writer and gives an [Input] to
//     [Writer.ReadyTable] and [Writer.Load].
//   - To use a loader of its own, it embeds Destination, and calls FindOrCreate, NewConverter and Send.
//   - To commit by itself, it passes each batch through a [Converter], and sends the result as it likes.
package tablewriter
