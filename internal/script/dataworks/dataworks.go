// Package dataworks imports the jobs and steps of DataWorks Data Integration as scripts.
package dataworks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
)

var stepKey = regexp.MustCompile(`"(stepType|steps)"\s*:`)

// IsJob tells a DataWorks job or step from a script, which has a format.
func IsJob(data []byte) bool {
	if len(data) > script.MaxBytes || !stepKey.Match(data) || hasFormat(data) {
		return false
	}
	repaired, _ := repairJSON(data)
	return !hasFormat(repaired)
}

func hasFormat(data []byte) bool {
	var head struct{ Format json.RawMessage }
	return json.Unmarshal(data, &head) == nil && head.Format != nil
}

// Import makes a script of a job or a step, with warnings about what it repaired or left out.
func Import(data []byte) (s *script.Script, warnings []string, err error) {
	im := &importer{script: script.New(""), ids: map[string]string{}}
	im.text, im.warnings = repairJSON(data)

	j, err := im.decode()
	if err != nil {
		return nil, nil, script.LocateError(im.text, err)
	}
	if err := im.addNodes(j); err != nil {
		return nil, nil, err
	}
	if err := im.addLinks(j); err != nil {
		return nil, nil, err
	}

	im.declareVariables()
	return im.script, im.warnings, nil
}

type jobStep struct {
	StepType, Category, Name string
	Parameter                map[string]json.RawMessage
}

type job struct {
	jobStep // if it stands alone
	Steps   []jobStep
	Order   struct{ Hops []struct{ From, To string } }
	Setting struct {
		Speed struct {
			Concurrent json.RawMessage
			Throttle   json.RawMessage
		}
		ErrorLimit struct{ Record json.RawMessage }
	}
}

type importer struct {
	text     []byte
	script   *script.Script
	ids      map[string]string // by step name
	warnings []string

	readers, writers []string // node ids
}

// errorAt returns an error at the first line that holds a piece of the text.
func (im *importer) errorAt(near []byte, format string, args ...any) error {
	line := 0
	if at := bytes.Index(im.text, near); at >= 0 {
		line = 1 + bytes.Count(im.text[:at], newline)
	}
	return errcode.InvalidScript.Errorf("%w", &script.SyntaxError{Line: line, Reason: fmt.Sprintf(format, args...)})
}

// decode reads a job, a list of steps or a single step.
func (im *importer) decode() (j job, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(im.text), []byte("[")) {
		err = json.Unmarshal(im.text, &j.Steps)
		return j, err
	}

	if err := json.Unmarshal(im.text, &j); err != nil {
		return j, err
	}

	if j.Steps == nil {
		j.Steps = []jobStep{j.jobStep}
	} else {
		im.script.Name = j.Name
	}

	return j, nil
}

func (im *importer) addNodes(j job) error {
	threads, err := im.number("concurrent", j.Setting.Speed.Concurrent, nil)
	if err != nil {
		return err
	}

	maxErrors, err := im.number("record", j.Setting.ErrorLimit.Record, json.RawMessage("-1"))
	if err != nil {
		return err
	}
	if bytes.Contains(j.Setting.Speed.Throttle, []byte("true")) {
		im.warnings = append(im.warnings, "setting.speed.throttle is left out: a run is not slowed down")
	}

	for _, step := range j.Steps {
		node, err := im.node(step)
		if err != nil {
			return err
		}

		if strings.HasSuffix(node.Type, ".read") {
			node.Set("threads", threads)
			im.readers = append(im.readers, node.ID)
		} else {
			node.Set("max_errors", maxErrors)
			node.Set("by_position", json.RawMessage("true")) // DataWorks pairs columns by their order
			im.writers = append(im.writers, node.ID)
		}

		im.script.Nodes = append(im.script.Nodes, node)
	}

	return nil
}

func (im *importer) addLinks(j job) error {
	for _, hop := range j.Order.Hops {
		for _, name := range []string{hop.From, hop.To} {
			if im.ids[name] == "" {
				return im.errorAt([]byte(`"hops"`), "a hop names the step %q, and there is none", name)
			}
		}
		im.script.Links = append(im.script.Links, script.Link{From: im.ids[hop.From], To: im.ids[hop.To]})
	}

	if len(j.Order.Hops) == 0 && len(im.readers) == 1 && len(im.writers) == 1 {
		im.script.Links = []script.Link{{From: im.readers[0], To: im.writers[0]}}
	}

	return nil
}

var (
	stepFamilies = map[string]string{"redshift": "redshift", "postgresql": "table"}
	stepEndings  = map[string]string{"reader": ".read", "writer": ".write"}
	notInID      = regexp.MustCompile(`^[^\pL_]+|[^\pL\pN_-]+`)
)

func (im *importer) node(step jobStep) (script.Node, error) {
	category := strings.ToLower(step.Category)
	family := stepFamilies[strings.ToLower(step.StepType)]
	ending := stepEndings[category]
	step.Name = cmp.Or(step.Name, category)
	switch {
	case family == "":
		return script.Node{}, im.errorAt(script.Text(step.StepType),
			"the stepType %q cannot be imported; use redshift or postgresql", step.StepType)
	case ending == "":
		return script.Node{}, im.errorAt(script.Text(step.Category), "a step's category must be reader or writer, not %q", step.Category)
	case im.ids[step.Name] != "":
		return script.Node{}, im.errorAt(script.Text(step.Name), "two steps have the name %q", step.Name)
	}

	node := script.Node{ID: notInID.ReplaceAllString(step.Name, "_"), Type: family + ending, Name: step.Name}
	for im.script.Node(node.ID) != nil {
		node.ID += "_"
	}

	im.ids[step.Name] = node.ID
	for _, name := range slices.Sorted(maps.Keys(step.Parameter)) {
		if value := step.Parameter[name]; string(value) != "null" {
			if err := im.parameter(&node, category, name, value); err != nil {
				return node, err
			}
		}
	}

	return node, nil
}

// textParameters are the properties that take a parameter's text as it is, by category and parameter.
var textParameters = map[string]string{
	"reader.datasource": "connection", "reader.where": "where", "reader.splitPk": "split_pk", "reader.querySql": "query",
	"writer.datasource": "connection", "writer.preSql": "pre_sql", "writer.postSql": "post_sql",
}

func (im *importer) parameter(node *script.Node, category, name string, value json.RawMessage) error {
	key := category + "." + name
	if key == "writer.batchSize" {
		size, err := im.number(name, value, nil)
		node.Set("batch_size", size)
		return err
	}

	if textParameters[key] == "" && !slices.Contains([]string{"table", "column", "writeMode"}, name) {
		im.warnings = append(im.warnings, fmt.Sprintf("%s: the parameter %q is left out", node.Name, name))
		return nil
	}

	texts := make([]string, 1)
	if json.Unmarshal(value, &texts[0]) != nil && json.Unmarshal(value, &texts) != nil {
		return im.errorAt(value, "%s must be text, or a list of texts", name)
	}

	texts = slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
	if len(texts) == 0 {
		return nil
	}

	switch {
	case name == "column":
		for i := range texts {
			texts[i] = script.UnquoteName(texts[i])
		}
		node.Set("columns", script.Texts(texts))
	case len(texts) > 1 && !strings.HasSuffix(name, "Sql"):
		return im.errorAt(value, "%s takes one value, and this list has %d", name, len(texts))
	case name == "writeMode" && !strings.EqualFold(texts[0], "insert"):
		return im.errorAt(value, "writeMode must be insert, not %q; for more, set the node's mode after the import", texts[0])
	case name == "table":
		schema, table := script.SplitTableName(texts[0])
		node.Set("table", script.Text(table))
		if schema != "" {
			node.Set("schema", script.Text(schema))
		}
	case name != "writeMode":
		// The semicolon has a line of its own, so that a -- comment cannot hide it.
		node.Set(textParameters[key], script.Text(strings.Join(texts, "\n;\n")))
	}

	return nil
}

// number reads a whole number that may be in quotes.
func (im *importer) number(name string, value, ifEmpty json.RawMessage) (json.RawMessage, error) {
	text := strings.Trim(string(value), `" `)
	n, err := strconv.Atoi(text)
	switch {
	case value == nil || text == "null":
		return nil, nil
	case text == "":
		return ifEmpty, nil
	case err == nil:
		return json.RawMessage(strconv.Itoa(n)), nil
	}
	return nil, im.errorAt(value, "%s must be a whole number, not %s", name, value)
}

var schedulingParameter = regexp.MustCompile(`\$\{([\pL_][\pL\pN_]*)\}`)

// declareVariables makes each scheduling parameter a required variable, unless it is built in.
func (im *importer) declareVariables() {
	declared := []string{"bizdate", "today", "run_id", "run_start"}
	for _, match := range schedulingParameter.FindAllSubmatch(im.script.JSON(), -1) {
		if name := string(match[1]); !slices.Contains(declared, name) {
			declared = append(declared, name)
			im.script.Variables = append(im.script.Variables, script.Variable{Name: name, Required: true})
		}
	}
}
