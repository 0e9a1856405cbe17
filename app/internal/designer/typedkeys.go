package designer

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/views/form"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/secret"
)

// typedKeyController helps to take a secret key or a password out of a script, which is not saved while it holds one.
type typedKeyController struct {
	*shared
	code    *codeController
	scripts *scriptController
	save    func(done func())
}

// check follows a save. It calls done if no script was left unsaved for holding a secret, and else asks to have that replaced.
func (c *typedKeyController) check(done func()) {
	all := c.docs.Project.Documents
	i := slices.IndexFunc(all, func(document *project.Document) bool {
		return document.Dirty() && document.Script().LiteralSecret() != nil
	})
	if i < 0 {
		done()
		return
	}
	c.ask(all[i], done)
}

func (c *typedKeyController) ask(document *project.Document, done func()) {
	key := document.Script().LiteralSecret()
	node := document.Script().Node(key.Node)

	question := dialogs.KeyQuestion{Script: document.Name(), Place: "A variable or a comment", What: "a secret key"}
	if key.Password {
		question.What = "a password"
	}
	if node != nil {
		question.Place = diagram.Title(*node, c.specOf(node))
	}

	question.Show = func() {
		c.scripts.open(document)
		if c.docs.Current == document {
			c.code.goToProblem(runreport.Problem{Node: key.Node, Property: key.Property})
		}
	}

	changeAndSave := func(command edit.Command) {
		document.Do(command)
		c.docs.Notify(documents.Replaced)
		c.save(done)
	}
	if key.Variable != "" {
		offerForVariable(&question, document.Script(), key, changeAndSave)
	} else if node != nil {
		c.offerForProperty(&question, node, key.Property, changeAndSave)
	}

	c.dialogs().AskAboutKeys(question)
}

// offerForProperty adds the answer for keys in the text of a property.
func (c *typedKeyController) offerForProperty(
	question *dialogs.KeyQuestion, node *script.Node, property string, changeAndSave func(edit.Command),
) {
	var text string
	if json.Unmarshal(node.Properties[property], &text) == nil { // a key inside a list or an expression is left to the user
		question.Keys = c.keysIn(text)
	}
	question.Replace = func(variables map[string]string) {
		replaced := secret.ReplaceKeys(text, func(_, key string) string { return "${env:" + variables[key] + "}" })
		changeAndSave(edit.ChangeNode(node.ID, "secret key", func(n *script.Node) { n.Set(property, form.FromText(replaced)) }))
	}
}

// offerForVariable adds the answers for a value that was typed for a secret variable.
func offerForVariable(question *dialogs.KeyQuestion, s *script.Script, key *script.LiteralSecret, changeAndSave func(edit.Command)) {
	question.What = "a value for the secret variable " + key.Variable
	at := slices.IndexFunc(s.Variables, func(v script.Variable) bool { return v.Name == key.Variable })

	if key.Node == "" {
		value := s.Variables[at].LiteralDefault()
		name := strings.ToUpper(strings.ReplaceAll(key.Variable, "-", "_"))
		question.Place = "The script"
		question.Keys = []dialogs.Key{{Keyword: key.Variable, Value: value, Variable: name}}
		question.Replace = func(variables map[string]string) {
			changeAndSave(edit.ChangeScript("secret default", func(s *script.Script) {
				s.Variables[at].Default = script.Text("${env:" + variables[value] + "}")
			}))
		}
	}

	declareNoSecret := edit.ChangeScript("secret", func(s *script.Script) {
		if at < 0 { // Run script may pass a variable that only the called script declares
			s.Variables = append(s.Variables, script.Variable{Name: key.Variable, Secret: new(false)})
		} else {
			s.Variables[at].Secret = new(false)
		}
	})
	secretByName := at < 0 || s.Variables[at].Secret == nil
	// A variable that stands in a password's place stays secret, whatever is declared.
	if secretByName && !edit.Applied(declareNoSecret, s).Secrecy().IsSecret(key.Variable) {
		question.NotSecret = func() { changeAndSave(declareNoSecret) }
	}
}

// keysIn lists the distinct keys in SQL, each with a name for its variable that the project does not use yet.
func (c *typedKeyController) keysIn(sql string) (keys []dialogs.Key) {
	var used strings.Builder
	for _, document := range c.docs.Project.Documents {
		used.Write(document.Script().JSON())
	}

	secret.ReplaceKeys(sql, func(keyword, key string) string {
		if slices.ContainsFunc(keys, func(k dialogs.Key) bool { return k.Value == key }) {
			return key
		}
		name := strings.ToUpper(keyword)
		for n := 2; strings.Contains(used.String(), "${env:"+name+"}"); n++ {
			name = strings.ToUpper(keyword) + "_" + strconv.Itoa(n)
		}
		used.WriteString("${env:" + name + "}")
		keys = append(keys, dialogs.Key{Keyword: keyword, Value: key, Variable: name})
		return key
	})
	return keys
}
