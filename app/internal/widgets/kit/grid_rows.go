package kit

// This file works out where a Grid's rows lie. They are all one height, unless the last column wraps.

const wrappedLine = 17

func (g *Grid) scrollsSideways() bool { return g.fullWidth() > g.Size().Width }

// bodyHeight is the room for rows, between the headings and the scroll bar.
func (g *Grid) bodyHeight() float32 {
	height := g.Size().Height - gridRow
	if g.scrollsSideways() {
		height -= scrollBarSize
	}
	return height
}

// rowsInView is the most rows that can be wholly seen.
func (g *Grid) rowsInView() int { return max(int(g.bodyHeight()/gridRow), 1) }

// wrapLast breaks a cell of the last column into no more lines than the grid can show at once.
func (g *Grid) wrapLast(cell Cell) []string {
	text, font := cell.textAndFont()
	if g.CutsLast {
		return []string{text}
	}

	box := cellBox(g.columnEdges(), len(g.widths)-1, 0)
	return font.WrapAtMost(text, box.W, 1+max(int((g.bodyHeight()-gridRow)/wrappedLine), 0))
}

func (g *Grid) rowHeight(row int) float32 {
	if !g.WrapsLast {
		return gridRow
	}

	cells := g.row(row)
	if len(cells) < len(g.widths) {
		return gridRow
	}
	return gridRow + wrappedLine*float32(len(g.wrapLast(cells[len(cells)-1]))-1)
}

// rowY is where a row that is in view starts.
func (g *Grid) rowY(row int) float32 {
	y := float32(gridRow)
	for above := g.top; above < row; above++ {
		y += g.rowHeight(above)
	}
	return y
}

// rowAt returns the row at a height, or the number of rows if that is below them all.
func (g *Grid) rowAt(y float32) int {
	bottom := float32(gridRow)
	for row := g.top; row < g.count; row++ {
		bottom += g.rowHeight(row)
		if y < bottom {
			return row
		}
	}
	return g.count
}

// topWithLast returns the first row in view when this one is the last.
func (g *Grid) topWithLast(last int) int {
	if last < 0 {
		return 0
	}

	top := last
	room := g.bodyHeight() - g.rowHeight(last)
	for top > 0 && room >= g.rowHeight(top-1) {
		top--
		room -= g.rowHeight(top)
	}
	return top
}

func (g *Grid) lastTop() int { return g.topWithLast(g.count - 1) }
