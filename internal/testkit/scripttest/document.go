package scripttest

import (
	"fmt"
	"strings"
)

// Script returns a script's JSON. It takes settings as JSON members, and links written as "from > to".
// The arrow of a held link is ">>", and that of one which recovers from a failure is "~>".
func Script(settings string, nodes []string, links ...string) string {
	written := make([]string, len(links))
	for i, link := range links {
		parts := strings.Fields(link)
		from, arrow, to := parts[0], parts[1], parts[2]
		written[i] = fmt.Sprintf(`{"from": %q, "to": %q, "held": %t, "recover": %t}`, from, to, arrow == ">>", arrow == "~>")
	}

	if settings != "" {
		settings += ", "
	}
	return fmt.Sprintf(`{%s"nodes": [%s], "links": [%s]}`, settings, strings.Join(nodes, ", "), strings.Join(written, ", "))
}

// Node returns a node's JSON. It takes properties as JSON members.
func Node(id, componentType string, properties ...string) string {
	return fmt.Sprintf(`{"id": %q, "type": %q, "properties": {%s}}`, id, componentType, strings.Join(properties, ", "))
}
