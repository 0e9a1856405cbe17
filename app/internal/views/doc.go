// Package views is the layer that holds the parts of the window. A view shows what it is given, and reports what the user
// does through its OnX callbacks, which package designer sets.
//
//   - frame: the header, sidebar, tabs, banner and status bar
//   - welcome: the view that an untitled project starts with
//   - diagram: a script as cards and wires for the canvas
//   - codeview: a script as text
//   - dbbrowser: the tree of schemas, tables and columns
//   - inspector, form, mapping: the editors of a node's properties
//   - panels: the tabs under the canvas; its comment says how to add one
//   - dialogs: the dialogs about the project
package views
