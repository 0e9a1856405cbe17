package fakeoracle

import (
	"slices"
	"strconv"
)

// relation is a table's visible rows, or a query's.
type relation struct {
	columns []column
	rows    [][]value
}

func (r relation) find(qualifier, name string) int {
	i := slices.IndexFunc(r.columns, func(c column) bool { return c.name == name && (qualifier == "" || qualifier == c.qualifier) })
	if i < 0 {
		raise(904, "%q: invalid identifier", name)
	}
	return i
}

func (r relation) names() (names []string) {
	for _, c := range r.columns {
		names = append(names, c.name)
	}
	return names
}

func (r relation) as(alias string) relation {
	r.columns = slices.Clone(r.columns)
	for i := range r.columns {
		r.columns[i].qualifier = alias
	}
	return r
}

type query func(*scope) relation

func (p *parser) query() query {
	p.expect("SELECT")
	isDistinct := p.accept("DISTINCT")
	project := p.selectList()
	p.expect("FROM")
	source := p.source()
	where := p.where()
	order := p.order()
	limit := -1
	if p.accept("FETCH", "FIRST") {
		limit = p.integer()
		p.expect("ROWS", "ONLY")
	}

	return func(outer *scope) relation {
		s := outer.over(source(outer))
		where(s) // so that an unknown column is found even with no rows
		var kept [][]value
		for i, verdict := range s.each(where) {
			if verdict.truth {
				kept = append(kept, s.rows[i])
			}
		}

		s.rows = kept
		result := project(s)
		result.rows = order(s, result)
		if isDistinct {
			seen := map[string]bool{}
			result.rows = slices.DeleteFunc(result.rows, func(row []value) (repeated bool) {
				repeated, seen[keyOf(row)] = seen[keyOf(row)], true
				return repeated
			})
		}

		if limit >= 0 {
			result.rows = result.rows[:min(limit, len(result.rows))]
		}

		return result
	}
}

func (p *parser) source() query {
	var inner query
	if p.accept("(") {
		inner = p.query()
		p.expect(")")
	} else {
		name := p.objectName()
		inner = func(s *scope) relation { return s.conn.relation(name) }
	}
	alias := p.alias()
	return func(s *scope) relation { return inner(s).as(alias) }
}

func (p *parser) where() expression {
	if p.accept("WHERE") {
		return p.expression()
	}
	return constant(truth(true))
}

var familyOf = map[kind]string{
	nullKind: "VARCHAR2", textKind: "VARCHAR2", rawKind: "RAW", numberKind: "NUMBER", floatKind: "BINARY_DOUBLE", momentKind: "TIMESTAMP",
}

func (p *parser) selectList() query {
	if p.accept("*") {
		return func(s *scope) relation {
			if len(slices.Compact(slices.Sorted(slices.Values(s.names())))) < len(s.columns) {
				raise(918, "column ambiguously defined")
			}
			return s.relation
		}
	}

	var items []expression
	var names []string
	p.aggregates = false
	p.commas(func() {
		name := (&parser{tokens: p.tokens}).alias()
		items = append(items, p.expression())
		if p.accept("AS") || p.atName() {
			name = p.name()
		}
		names = append(names, name)
	})
	aggregates := p.aggregates
	return func(s *scope) (result relation) {
		whole := make([]value, len(items))
		for i, item := range items {
			s.lastRead = nil
			whole[i] = item(s)
			as := dataType{family: familyOf[whole[i].kind]}
			if s.lastRead != nil && (whole[i].isNull() || aggregates) {
				as = s.lastRead.dataType
			}
			result.columns = append(result.columns, column{name: names[i], dataType: as})
		}

		if aggregates {
			result.rows = [][]value{whole}
			return result
		}

		result.rows = make([][]value, len(s.rows))
		for _, item := range items {
			for row, v := range s.each(item) {
				result.rows[row] = append(result.rows[row], v)
			}
		}

		return result
	}
}

// order sorts a result by the places of its own columns, or by the names of its source's.
func (p *parser) order() func(source *scope, result relation) [][]value {
	type key struct {
		name             string
		place, direction int
	}
	var keys []key
	if p.accept("ORDER", "BY") {
		p.commas(func() {
			k := key{name: p.alias(), direction: 1}
			if k.name == "" {
				k.place, _ = strconv.Atoi(p.next())
			}
			if p.accept("DESC") {
				k.direction = -1
			}
			keys = append(keys, k)
		})
	}

	return func(source *scope, result relation) (sorted [][]value) {
		places := make([]int, len(result.rows))
		for i := range places {
			places[i] = i
		}

		for _, k := range slices.Backward(keys) {
			rows := result.rows
			at := k.place - 1
			if k.name != "" {
				rows = source.rows
				at = source.find("", k.name)
			}
			slices.SortStableFunc(places, func(a, b int) int { return k.direction * compare(rows[a][at], rows[b][at]) })
		}

		for _, place := range places {
			sorted = append(sorted, result.rows[place])
		}

		return sorted
	}
}
