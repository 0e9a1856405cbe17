package fakeoracle

import (
	"strings"
)

// views are the dictionary's views, each with the columns of it that are known here.
var views = map[string]string{
	"DUAL": "DUMMY", "V$VERSION": "BANNER", "NLS_DATABASE_PARAMETERS": "PARAMETER VALUE",
	"ALL_TABLES": "OWNER TABLE_NAME TEMPORARY", "ALL_OBJECTS": "OWNER OBJECT_NAME OBJECT_TYPE GENERATED SECONDARY",
	"ALL_SYNONYMS": "OWNER SYNONYM_NAME TABLE_OWNER TABLE_NAME DB_LINK",
	"ALL_TAB_COLS": "OWNER TABLE_NAME COLUMN_NAME COLUMN_ID DATA_TYPE DATA_LENGTH CHAR_LENGTH CHAR_USED DATA_PRECISION DATA_SCALE " +
		"NULLABLE DEFAULT_LENGTH VIRTUAL_COLUMN HIDDEN_COLUMN DEFAULT_ON_NULL",
	"ALL_TAB_IDENTITY_COLS": "OWNER TABLE_NAME COLUMN_NAME GENERATION_TYPE",
	"ALL_TRIGGERS":          "TABLE_OWNER TABLE_NAME TRIGGER_NAME STATUS TRIGGER_TYPE TRIGGERING_EVENT",
	"ALL_CONSTRAINTS":       "OWNER TABLE_NAME CONSTRAINT_NAME CONSTRAINT_TYPE STATUS DEFERRED R_OWNER R_CONSTRAINT_NAME DELETE_RULE",
	"ALL_CONS_COLUMNS":      "OWNER TABLE_NAME CONSTRAINT_NAME COLUMN_NAME",
	"ALL_INDEXES":           "TABLE_OWNER TABLE_NAME OWNER INDEX_NAME UNIQUENESS",
	"ALL_IND_COLUMNS":       "TABLE_OWNER TABLE_NAME INDEX_OWNER INDEX_NAME COLUMN_NAME",
}

// relation returns what a session sees of a table or a view.
func (c *conn) relation(name objectName) (found relation) {
	if views[name.name] == "" {
		t := c.table(name)
		if t.view != nil {
			return t.view(&scope{conn: c})
		}
		found.columns = t.columns
		for _, row := range t.rows {
			if row.visibleTo(c) {
				found.rows = append(found.rows, row.values)
			}
		}
		return found
	}

	for heading := range strings.FieldsSeq(views[name.name]) {
		found.columns = append(found.columns, column{name: heading, dataType: dataType{family: "VARCHAR2", length: 128}})
	}

	c.server.describe(func(view string, row ...value) {
		if view == name.name {
			found.rows = append(found.rows, row)
		}
	})
	return found
}

func texts(all ...string) (row []value) {
	for _, s := range all {
		row = append(row, text(s))
	}
	return row
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (s *Server) describe(add func(view string, row ...value)) {
	add("DUAL", text("X"))
	add("V$VERSION", text("Oracle Database stand-in"))
	add("NLS_DATABASE_PARAMETERS", texts("NLS_CHARACTERSET", s.Charset)...)
	for name, meaning := range s.synonyms {
		add("ALL_OBJECTS", texts(name.owner, name.name, "SYNONYM", "N", "N")...)
		add("ALL_SYNONYMS", texts(name.owner, name.name, meaning.owner, meaning.name, meaning.link)...)
	}

	for _, t := range s.tables {
		ofTable := func(view string, row ...value) { add(view, append(texts(t.owner, t.name), row...)...) }
		if t.view == nil {
			ofTable("ALL_TABLES", text(either(t.temporary, "Y", "N")))
		}

		ofTable("ALL_OBJECTS", texts(either(t.view == nil, "TABLE", "VIEW"), "N", "N")...)
		if s.Trigger != nil {
			ofTable("ALL_TRIGGERS", texts("EACH_ROW", "ENABLED", "BEFORE EACH ROW", "INSERT")...)
		}

		for i, c := range t.columns {
			ofTable("ALL_TAB_COLS", text(c.name), integer(i+1), text(c.catalogName()), integer(c.bytes()),
				integer(c.length), text(either(c.inCharacters, "C", "B")),
				integer(c.precision).onlyIf(c.precision > 0), integer(c.scale).onlyIf(c.hasScale),
				text(either(c.notNull, "N", "Y")), integer(1).onlyIf(c.initial != nil || c.isIdentity),
				text(either(c.family == "XMLTYPE", "YES", "NO")), // a hidden column stores it
				text("NO"), text(either(c.initialOnNull, "YES", "NO")))
			if c.isIdentity {
				ofTable("ALL_TAB_IDENTITY_COLS", texts(c.name, "ALWAYS")...)
			}
		}

		for _, rule := range t.constraints {
			rule.describe(t.owner, ofTable)
		}
	}
}

func (c *constraint) describe(owner string, add func(view string, row ...value)) {
	if c.index != nil {
		add("ALL_INDEXES", texts(owner, c.name, "UNIQUE")...)
		for _, name := range c.columns {
			add("ALL_IND_COLUMNS", texts(owner, c.name, name)...)
		}
	}

	if c.kind == "I" {
		return
	}

	reference := texts("", "", "")
	if c.parent != nil {
		reference = texts(owner, c.parent.name, either(c.cascades, "CASCADE", "NO ACTION"))
	}

	add("ALL_CONSTRAINTS", append(texts(c.name, c.kind, "ENABLED", either(c.deferred, "DEFERRED", "IMMEDIATE")), reference...)...)
	for _, name := range c.columns {
		add("ALL_CONS_COLUMNS", texts(c.name, name)...)
	}
}
