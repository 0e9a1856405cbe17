package xmlfile

import (
	"slices"

	"stevedore/internal/formats"
	"stevedore/internal/formats/jsonl"
)

// This file writes nested and repeated elements as JSON. Every value in it is a string, since XML has no other kind.

// fillJSON gives a cell an element's value, or adds that to the cell's list.
func (c *splitter) fillJSON(i int, s *slot, isRepeat bool) (err error) {
	n, cell := &c.record.nodes[i], &c.row.Cells[s.Column-1]
	isEmpty := n.after == i+1 && !n.hasText()
	switch {
	case isRepeat:
		s.items[len(s.items)-1] = ','
	case s.IsList:
		s.items = append(s.items[:0], '[')
		cell.Start = n.start
	case isEmpty:
		*cell = formats.Cell{Start: n.end, End: n.end}
		return nil
	default:
		s.items = s.items[:0]
		cell.Start = n.start
	}

	s.items, err = c.appendValue(s.items, i, s)
	if s.IsList {
		s.items = append(s.items, ']')
	}

	cell.Text = s.items
	cell.Form = formats.Nested
	cell.End = n.end
	return err
}

// member is an attribute or a child element.
type member struct {
	node int
	slot *slot
}

func (c *splitter) appendValue(out []byte, i int, s *slot) ([]byte, error) {
	n := &c.record.nodes[i]
	members, err := c.membersOf(i, s)
	switch {
	case err != nil:
		return out, err
	case len(members) == 0 && n.isNil:
		return append(out, "null"...), nil
	case len(s.Children) == 0:
		return jsonl.AppendString(out, c.record.contents(n)), nil
	}

	out = append(out, '{')
	if n.hasText() || s.IsMixed && n.hasElements {
		out = append(out, `"`+textKey+`":`...)
		out = jsonl.AppendString(out, c.record.contents(n))
	}

	for len(members) > 0 && err == nil {
		count := 1
		for count < len(members) && members[count].slot == members[0].slot {
			count++
		}
		out, err = c.appendMember(out, members[:count])
		members = members[count:]
	}

	return append(out, '}'), err
}

// membersOf puts the elements of one name together.
func (c *splitter) membersOf(i int, s *slot) (members []member, err error) {
	for j := range c.record.children(i) {
		n := &c.record.nodes[j]
		if s.IsMixed && !n.isAttribute {
			break
		}
		found := lookUp(s.children, n, &c.record.nodes[i])
		if found == nil {
			return nil, errUnexpected("the element or attribute", n)
		}
		members = append(members, member{j, found})
	}

	slices.SortStableFunc(members, func(a, b member) int { return a.slot.order - b.slot.order })
	return members, nil
}

// appendMember takes all the nodes of one name.
func (c *splitter) appendMember(out []byte, same []member) (_ []byte, err error) {
	s := same[0].slot
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	out = jsonl.AppendString(out, []byte(s.Key))
	out = append(out, ':')

	if !s.IsList {
		if len(same) > 1 {
			return out, errRepeated(&c.record.nodes[same[1].node])
		}
		return c.appendValue(out, same[0].node, s)
	}

	separator := byte('[')
	for _, item := range same {
		out, err = c.appendValue(append(out, separator), item.node, s)
		if err != nil {
			return out, err
		}
		separator = ','
	}
	return append(out, ']'), nil
}
