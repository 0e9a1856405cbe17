// Package widgets is the layer of general widgets, which know nothing of scripts or data: kit, and the code editor textedit.
// They paint with package canvas/draw.
package widgets
