package fakeredshift

import (
	"fmt"
	"strings"
)

// AddForeignSchema adds an external schema to the database "dev", or a schema to another database, such as a datashare.
// The SQL that fills it is PostgreSQL's.
func (c *Cluster) AddForeignSchema(database, schema, sql string) {
	storedIn := "pg_foreign_" + database + "_" + schema
	c.Admin(fmt.Sprintf(`CREATE SCHEMA %[1]s; INSERT INTO standin.foreign_schemas VALUES ('%[2]s', '%[3]s', '%[1]s');
		SET LOCAL search_path = %[1]s; %[4]s; GRANT USAGE ON SCHEMA %[1]s TO PUBLIC; GRANT
			SELECT ON ALL TABLES IN SCHEMA %[1]s TO PUBLIC`, storedIn, database, schema, sql))
	c.locked(func() { c.foreign[database+"."+schema] = storedIn })
	if database == "dev" { // pg_namespace lists an external schema, but pg_class none of its tables
		c.Admin(fmt.Sprintf("CREATE SCHEMA %s; GRANT USAGE ON SCHEMA %[1]s TO PUBLIC", schema))
	}
}

// withStoredSchemas has database.schema.table and external_schema.table name the schemas that hold them in PostgreSQL.
func (c *Cluster) withStoredSchemas(st statement) (out statement) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.foreign) == 0 {
		return st
	}

	for at := 0; at < len(st); at++ {
		next := st[at]
		isQualifier := st.word(at+1) == "." && !strings.Contains(st.name(at), ".")
		external := c.foreign["dev."+st.name(at)]
		shared := c.foreign[st.name(at)+"."+st.name(at+2)]
		switch {
		case isQualifier && shared != "" && st.word(at+3) == ".":
			next.text = shared
			at += 2
		case isQualifier && external != "":
			next.text = external
		}
		out = append(out, next)
	}

	return out
}
