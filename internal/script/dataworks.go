package script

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
)

// Import reads a script's JSON form, or a DataWorks step or job, with warnings about what it mended or left out.
func Import(data []byte) (s *Script, warnings []string, err error) {
	if len(data) > maxBytes || !dataWorksKey.Match(data) || json.Valid(data) && hasFormat(data) {
		s, err = Parse(data)
		return s, nil, err
	}
	im := &importer{script: New(""), ids: map[string]string{}}
	im.text, im.warnings = repairJSON(data)
	if hasFormat(im.text) {
		s, err = Parse(data)
		return s, nil, err
	}
	if err := im.job(); err != nil {
		return nil, nil, err
	}
	return im.script, im.warnings, nil
}

var dataWorksKey = regexp.MustCompile(`"(stepType|steps)"\s*:`)

func hasFormat(data []byte) bool {
	var head struct{ Format json.RawMessage }
	return json.Unmarshal(data, &head) == nil && head.Format != nil
}

type dataWorksStep struct {
	StepType, Category, Name string
	Parameter                map[string]json.RawMessage
}

type dataWorksJob struct {
	dataWorksStep // if it stands alone
	Steps         []dataWorksStep
	Order         struct{ Hops []struct{ From, To string } }
	Setting       struct {
		Speed struct {
			Concurrent json.RawMessage
			Throttle   json.RawMessage
		}
		ErrorLimit struct{ Record json.RawMessage }
	}
}

type importer struct {
	text     []byte
	script   *Script
	ids      map[string]string // by step name
	warnings []string
}

// errorAt returns an error at the first line that holds a piece of the text.
func (im *importer) errorAt(near []byte, format string, args ...any) error {
	line := 0
	if at := bytes.Index(im.text, near); at >= 0 {
		line = 1 + bytes.Count(im.text[:at], newline)
	}
	return errcode.InvalidScript.Errorf("%w", &SyntaxError{Line: line, Reason: fmt.Sprintf(format, args...)})
}

func (im *importer) job() (err error) {
	var job dataWorksJob
	if bytes.HasPrefix(bytes.TrimSpace(im.text), []byte("[")) {
		err = json.Unmarshal(im.text, &job.Steps)
	} else if err = json.Unmarshal(im.text, &job); job.Steps == nil {
		job.Steps = []dataWorksStep{job.dataWorksStep}
	} else {
		im.script.Name = job.Name
	}
	if err != nil {
		return syntaxError(im.text, err)
	}
	threads, threadsErr := im.number("concurrent", job.Setting.Speed.Concurrent, nil)
	maxErrors, limitErr := im.number("record", job.Setting.ErrorLimit.Record, json.RawMessage("-1"))
	if err := cmp.Or(threadsErr, limitErr); err != nil {
		return err
	}
	if bytes.Contains(job.Setting.Speed.Throttle, []byte("true")) {
		im.warnings = append(im.warnings, "setting.speed.throttle is left out: a run is not slowed down")
	}
	var readers, writers []string
	for _, step := range job.Steps {
		node, err := im.node(step)
		if err != nil {
			return err
		}
		if strings.HasSuffix(node.Type, ".read") {
			node.Set("threads", threads)
			readers = append(readers, node.ID)
		} else {
			node.Set("max_errors", maxErrors)
			node.Set("by_position", json.RawMessage("true")) // DataWorks pairs columns by their order
			writers = append(writers, node.ID)
		}
		im.script.Nodes = append(im.script.Nodes, node)
	}
	for _, hop := range job.Order.Hops {
		for _, name := range []string{hop.From, hop.To} {
			if im.ids[name] == "" {
				return im.errorAt([]byte(`"hops"`), "a hop names the step %q, and there is none", name)
			}
		}
		im.script.Links = append(im.script.Links, Link{From: im.ids[hop.From], To: im.ids[hop.To]})
	}
	if len(job.Order.Hops) == 0 && len(readers) == 1 && len(writers) == 1 {
		im.script.Links = []Link{{From: readers[0], To: writers[0]}}
	}
	im.declareVariables()
	return nil
}

var (
	stepFamilies = map[string]string{"redshift": "redshift", "postgresql": "table"}
	stepEndings  = map[string]string{"reader": ".read", "writer": ".write"}
	notInID      = regexp.MustCompile(`^[^\pL_]+|[^\pL\pN_-]+`)
)

func (im *importer) node(step dataWorksStep) (Node, error) {
	category := strings.ToLower(step.Category)
	family := stepFamilies[strings.ToLower(step.StepType)]
	ending := stepEndings[category]
	step.Name = cmp.Or(step.Name, category)
	switch {
	case family == "":
		return Node{}, im.errorAt(Text(step.StepType), "the stepType %q cannot be imported; use redshift or postgresql", step.StepType)
	case ending == "":
		return Node{}, im.errorAt(Text(step.Category), "a step's category must be reader or writer, not %q", step.Category)
	case im.ids[step.Name] != "":
		return Node{}, im.errorAt(Text(step.Name), "two steps have the name %q", step.Name)
	}
	node := Node{ID: notInID.ReplaceAllString(step.Name, "_"), Type: family + ending, Name: step.Name}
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

func (im *importer) parameter(node *Node, category, name string, value json.RawMessage) error {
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
			texts[i] = unquoted(texts[i])
		}
		node.Set("columns", marshal(texts))
	case len(texts) > 1 && !strings.HasSuffix(name, "Sql"):
		return im.errorAt(value, "%s takes one value, and this list has %d", name, len(texts))
	case name == "writeMode" && !strings.EqualFold(texts[0], "insert"):
		return im.errorAt(value, "writeMode must be insert, not %q; for more, set the node's mode after the import", texts[0])
	case name == "table":
		schema, table := SplitTableName(texts[0])
		node.Set("table", Text(table))
		if schema != "" {
			node.Set("schema", Text(schema))
		}
	case name != "writeMode":
		node.Set(textParameters[key], Text(strings.Join(texts, "\n;\n"))) // on its own line, out of reach of a -- comment
	}
	return nil
}

var qualifiedName = regexp.MustCompile(`^("(?:[^"]|"")*"|[^".]+)\.(.+)$`)

// SplitTableName reads a full name, such as sales.orders or "Big.Sales".orders.
func SplitTableName(full string) (schema, table string) {
	if parts := qualifiedName.FindStringSubmatch(strings.TrimSpace(full)); parts != nil {
		return unquoted(parts[1]), unquoted(parts[2])
	}
	return "", unquoted(full)
}

func unquoted(name string) string {
	name = strings.TrimSpace(name)
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return name
}

// number reads a whole number that may be in quotes.
func (im *importer) number(name string, value, ifEmpty json.RawMessage) (json.RawMessage, error) {
	text := strings.Trim(string(value), `" `)
	switch n, err := strconv.Atoi(text); {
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
			im.script.Variables = append(im.script.Variables, Variable{Name: name, Required: true})
		}
	}
}
