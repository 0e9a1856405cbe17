package designer

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/views/form"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/secret"
)

// withoutKeys follows a save. It calls done if no script was left unsaved for holding a secret, and else asks to have that replaced.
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
	question := dialogs.KeyQuestion{Script: document.Name(), Place: "A variable or a comment", What: "a secret key", Show: func() {
		d.openDocument(document)
		if d.document == document {
			d.goToProblem(engine.Problem{Node: key.Node, Property: key.Property})
		}
	}}
	if key.Password {
		question.What = "a password"
	}
	changeAndSave := func(command edit.Command) {
		document.Do(command)
		d.travelled(true)
		d.save(done)
	}
	node := document.Script().Node(key.Node)
	if node != nil {
		question.Place = diagram.Title(*node, d.specOf(node))
	}
	if key.Variable != "" {
		offerForVariable(&question, document.Script(), key, changeAndSave)
	} else if node != nil {
		var text string
		if json.Unmarshal(node.Properties[key.Property], &text) == nil { // a key inside a list or an expression is left to the user
			question.Keys = d.keysIn(text)
		}
		question.Replace = func(variables map[string]string) {
			replaced := secret.ReplaceKeys(text, func(_, key string) string { return "${env:" + variables[key] + "}" })
			changeAndSave(edit.ChangeNode(key.Node, "secret key", func(n *script.Node) { n.Set(key.Property, form.FromText(replaced)) }))
		}
	}
	d.dialogs().AskAboutKeys(question)
}

// offerForVariable adds the answers for a value that was typed for a secret variable.
func offerForVariable(question *dialogs.KeyQuestion, s *script.Script, key *script.TypedKey, changeAndSave func(edit.Command)) {
	question.What = "a value for the secret variable " + key.Variable
	at := slices.IndexFunc(s.Variables, func(v script.Variable) bool { return v.Name == key.Variable })
	if key.Node == "" {
		value := s.Variables[at].TypedDefault()
		question.Place = "The script"
		question.Keys = []dialogs.Key{{Keyword: key.Variable, Value: value, Variable: strings.ToUpper(strings.ReplaceAll(key.Variable, "-", "_"))}}
		question.Replace = func(variables map[string]string) {
			changeAndSave(edit.ChangeScript("secret default", func(s *script.Script) {
				s.Variables[at].Default = script.Text("${env:" + variables[value] + "}")
			}))
		}
	}

	// Run script may pass a variable that only the called script declares.
	declareNoSecret := edit.ChangeScript("secret", func(s *script.Script) {
		if at < 0 {
			s.Variables = append(s.Variables, script.Variable{Name: key.Variable, Secret: new(false)})
		} else {
			s.Variables[at].Secret = new(false)
		}
	})
	goesByName := at < 0 || s.Variables[at].Secret == nil
	if goesByName && !edit.Applied(declareNoSecret, s).Secrecy().IsSecret(key.Variable) { // it does not stand in a password's place
		question.NotSecret = func() { changeAndSave(declareNoSecret) }
	}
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
