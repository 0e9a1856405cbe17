package designer

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"stevedore/app/internal/diagram"
	"stevedore/app/internal/dialogs"
	"stevedore/app/internal/form"
	"stevedore/app/internal/project"
	"stevedore/internal/edit"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// withoutKeys follows a save. It calls done if no script was left unsaved for holding a cloud key, and else asks to have the key replaced.
func (d *designer) withoutKeys(done func()) {
	i := slices.IndexFunc(d.project.Documents, func(document *project.Document) bool {
		return document.Dirty() && document.Script().TypedKey() != nil
	})
	if i < 0 {
		done()
		return
	}
	document := d.project.Documents[i]
	key := document.Script().TypedKey()
	question := dialogs.KeyQuestion{Script: document.Name(), Place: "A variable or a comment", Show: func() {
		if d.openDocument(document); d.document == document {
			d.goToProblem(engine.Problem{Node: key.Node, Property: key.Property})
		}
	}}
	if node := document.Script().Node(key.Node); node != nil {
		spec, text := d.specOf(node), ""
		question.Place = diagram.Title(*node, spec)
		if json.Unmarshal(node.Properties[key.Property], &text) == nil { // a key inside a list or an expression is left to the user
			question.Keys = d.keysIn(text)
		}
		question.Replace = func(variables map[string]string) {
			replaced := secret.ReplaceKeys(text, func(_, key string) string { return "${env:" + variables[key] + "}" })
			document.Do(edit.ChangeNode(key.Node, "secret key", func(n *script.Node) { n.Set(key.Property, form.FromText(replaced)) }))
			d.travelled(true)
			d.save(done)
		}
	}
	d.dialogs().AskAboutKeys(question)
}

// keysIn lists the distinct keys in SQL, each with a name for its variable that the project does not use yet.
func (d *designer) keysIn(sql string) (keys []dialogs.Key) {
	var used strings.Builder
	for _, document := range d.project.Documents {
		used.Write(document.Script().JSON())
	}
	secret.ReplaceKeys(sql, func(keyword, key string) string {
		if !slices.ContainsFunc(keys, func(k dialogs.Key) bool { return k.Value == key }) {
			name := strings.ToUpper(keyword)
			for n := 2; strings.Contains(used.String(), "${env:"+name+"}"); n++ {
				name = strings.ToUpper(keyword) + "_" + strconv.Itoa(n)
			}
			used.WriteString("${env:" + name + "}")
			keys = append(keys, dialogs.Key{Keyword: keyword, Value: key, Variable: name})
		}
		return key
	})
	return keys
}
