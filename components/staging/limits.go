package staging

import "stevedore/connectors/errcode"

// AllowRejects implements builtinapi.ItemLimiter.
func (a *activity) AllowRejects() (answers []errcode.Answer) {
	for i, chosen := range a.Schemas {
		if !chosen.Bulk || chosen.MaxErrors == 0 && chosen.Aborts() {
			answers = append(answers, errcode.Answer{
				Label: "Allow rejected rows in " + chosen.Schema, List: "schemas", Item: i + 1,
				Properties: map[string]string{"bulk": "true", "max_errors": "-1"},
			})
		}
	}
	return answers
}
