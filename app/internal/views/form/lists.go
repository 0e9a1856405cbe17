package form

import (
	"encoding/json"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/script"
)

func (f *field) addLink(label, icon string, tap func()) *kit.Button {
	link := kit.NewButton(label, icon, kit.Link, tap)
	f.heading.Add(link)
	return link
}

// itemActions move and remove one item of a list.
func itemActions[T any](items []T, i int, save func([]T)) fyne.CanvasObject {
	move := func(by int) func() {
		return func() {
			swap(items, i, by)
			save(items)
		}
	}
	return kit.Icons(22, kit.Action{Icon: "up", Tap: move(-1)}, kit.Action{Icon: "down", Tap: move(1)},
		kit.Action{Icon: "trash", Tap: func() { save(slices.Delete(items, i, i+1)) }})
}

// itemCard is the form of one item of a list.
type itemCard struct {
	box    fyne.CanvasObject
	index  int
	number *kit.Text
	form   *Form
}

func newItemCard(f *field, items []Values, index int, hasHelp bool) itemCard {
	card := itemCard{index: index, number: kit.NewLabel(strconv.Itoa(index+1), draw.Heading)}
	card.form = build(f.Fields, items[index], f.form.context, func(name string, value json.RawMessage) {
		items[index].Set(name, value)
		f.set(FromItems(f.Fields, items))
	}, style{gap: 8, help: hasHelp})

	save := func(items []Values) { f.replace(FromItems(f.Fields, items)) }
	top := kit.Row(0, kit.Grow(card.number), itemActions(items, index, save))
	card.box = kit.Outlined(draw.Backdrop, kit.Pad(10, 8, kit.Column(4, top, card.form.Container)))
	return card
}

// update takes the problems of the whole list.
func (c itemCard) update(problems []Problem) {
	own := ofItem(problems, c.index)
	_, ink := worst(own)
	c.number.SetStyled(strconv.Itoa(c.index+1), draw.Heading.In(ink))
	c.form.Update(own)
}

// listEditor edits a list of objects, each on a card with a form of its own.
func listEditor(f *field) fyne.CanvasObject {
	items := Items(f.value())
	f.addLink("Add", "plus", func() {
		f.picked = len(items)
		f.addItem(FromItems(f.Fields, append(items, Values{})))
	})
	if isLong(f, items) && !pairsTwoInputs(f.Property) {
		return longListEditor(f, items)
	}

	itemCards := make([]itemCard, len(items))
	for i := range items {
		itemCards[i] = newItemCard(f, items, i, i == 0) // or the help would repeat in every item
		f.items = append(f.items, itemCards[i].box)
	}

	f.refresh = func(problems []Problem) {
		for _, card := range itemCards {
			card.update(problems)
		}
	}
	if len(items) == 0 && !pairsTwoInputs(f.Property) {
		return nil
	}

	cards := kit.Column(8, slices.Clone(f.items)...)
	if pairsTwoInputs(f.Property) {
		cards.Add(proposePairs(f, items))
	}
	return cards
}

// ofItem picks the problems of the item with that index, as the item's own form takes them.
func ofItem(problems []Problem, index int) (picked []Problem) {
	for _, p := range problems {
		if p.Item == index+1 {
			p.Property, p.Item, p.Field = p.Field, 0, ""
			picked = append(picked, p)
		}
	}
	return picked
}

// namesEditor edits a list of strings. Input columns, and names that can be looked up, are added from a menu.
func namesEditor(f *field) fyne.CanvasObject {
	names := namesOf(f)
	save := func(names []json.RawMessage) { f.replace(fromList(names)) }
	addBlank := func() { f.addItem(fromList(append(names, script.Text("")))) }
	if f.Kind == components.InputColumns && len(names) == 0 {
		proposeNames(f)
	}

	if f.ValuesOf != "" {
		proposeValues(f)
	}

	add := f.addLink("Add", "plus", addBlank)
	offer := func(options []kit.Option) {
		var unused []kit.MenuItem
		for _, option := range options {
			if !slices.ContainsFunc(names, func(name json.RawMessage) bool { return Text(name) == option.Value }) {
				choose := func() { save(append(names, script.Text(option.Value))) }
				unused = append(unused, kit.MenuItem{Label: option.Label, Hint: option.Hint, Action: choose})
			}
		}
		kit.DropMenu(add, append(unused, kit.MenuItem{Label: "Type a name", Action: addBlank}))
	}
	if f.Kind == components.InputColumns {
		add.OnTap = func() { offer(columnOptions(f.form.context.Node.Input(f.Port))) }
	} else if lookup := f.lookup(); lookup != nil {
		add.OnTap = func() { lookup(offer) }
	}

	if len(names) == 0 {
		return nil
	}

	placeholder := "" // a list that takes variables may be of paths, addresses or numbers
	if !f.Variables || f.Kind == components.InputColumns {
		placeholder = "Name"
	}

	rows := kit.Column(6)
	for i, name := range names {
		entry := DocumentEntry(Text(name), placeholder, func(text string) {
			names[i] = script.Text(text)
			f.set(fromList(names))
		})
		if f.Variables {
			entry.Complete = f.completeVariable
		}
		rows.Objects = append(rows.Objects, kit.Row(4, kit.Grow(entry), itemActions(names, i, save)))
	}

	f.items = rows.Objects

	return rows
}

// mappingEditor sums up the outputs. They are edited in the mapping editor, which needs more room.
func mappingEditor(f *field) fyne.CanvasObject {
	const maxShown, rowHeight = 12, 22
	items := Items(f.value())
	shown := items[:min(len(items), maxShown)]
	summary := kit.NewPicture(0, rowHeight*float32(len(shown))+12, func(pen *draw.Pen) {
		pen.Frame(pen.Area(), draw.Backdrop, draw.Border, 1, 8)
		width := pen.Area().W - 10
		for i, item := range shown {
			y := 6 + rowHeight*(float32(i)+0.5)
			if i == maxShown-1 && len(items) > maxShown {
				pen.Text("and "+strconv.Itoa(len(items)-i)+" more", 10, y, draw.Small)
				break
			}
			x := pen.Text(draw.Code.FitBothEnds(Text(item["name"]), width/2), 10, y, draw.Code)
			pen.Text(draw.Code.Fit(" = "+kit.OneLine(Text(item["expr"])), width-x), x, y, draw.Code.In(draw.Faint))
		}
	})
	summary.Hidden = len(items) == 0
	edit := kit.NewButton("Edit mapping…", "mapper", kit.Secondary, func() { f.form.context.Tables.EditMapping(f.Property) })
	return kit.Column(6, summary, edit)
}
