package secret

// KeysIn returns a Redactor of the cloud keys in a statement. A server's error may quote one without the keyword that marks it.
func KeysIn(sql string) *Redactor {
	keys := &Redactor{}
	for _, parts := range keyInSQL.FindAllStringSubmatch(sql, -1) {
		keys.Add(parts[2] + parts[4])
	}
	return keys
}
