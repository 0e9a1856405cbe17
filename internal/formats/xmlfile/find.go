package xmlfile

import (
	"slices"

	"stevedore/connectors/errcode"
)

// This file finds the element that is the record. How often an element happens to occur tonight never decides between two levels:
// it goes down only through elements whose names and contents show that they just wrap a list.

// findRecords returns the outline of the records, or nil if the document plainly has none.
func findRecords(root *outline) (*outline, error) {
	for list := root; ; {
		data := list.dataChildren()
		switch {
		case len(data) == 0 && list.isEmptyList():
			return nil, nil
		case len(data) != 1 || list.hasText || !list.hasOnlyTitleAttributes(data[0]):
			return nil, errUnclear(root)
		}

		only := data[0]
		switch {
		case faultName.MatchString(fold(only.local)): // more likely a server's complaint than the rows that were asked for
			return nil, errUnclear(root)
		case isListOf(list.local, only.local):
			return only, nil
		case only.isWrapper() && !only.repeats:
			list = only
		case only.isWrapper():
			return nil, errUnclear(root)
		case only.repeats, only.isFlatRecord(), recordName.MatchString(fold(only.local)):
			return only, nil
		case only.isEmptyList():
			return nil, nil
		default:
			return nil, errUnclear(root)
		}
	}
}

// dataChildren leaves out such as count and next.
func (o *outline) dataChildren() []*outline {
	return slices.DeleteFunc(slices.Clone(o.children), func(child *outline) bool {
		holdsList := slices.ContainsFunc(child.all(), func(below *outline) bool { return below.repeats && below.local != "link" })
		return isEnvelopeName(child.local) && !holdsList && !isListOf(o.local, child.local)
	})
}

func (o *outline) dataAttributes() []string {
	return slices.DeleteFunc(slices.Clone(o.attributes), isEnvelopeName)
}

// hasOnlyTitleAttributes is false if an element's attributes may make it a record, as in <order id="1">.
func (o *outline) hasOnlyTitleAttributes(child *outline) bool {
	isList := isListOf(o.local, child.local) || o.isRoot() && (o.isPlural() || containerName.MatchString(fold(o.local)))
	return isList || len(o.dataAttributes()) == 0
}

func (o *outline) isPlural() bool {
	return pluralName.MatchString(fold(o.local)) && !faultName.MatchString(fold(o.local))
}

func (o *outline) isWrapper() bool {
	data := o.dataChildren()
	if len(data) != 1 || o.hasText {
		return false
	}
	isValue := data[0].hasText && !data[0].hasFields()
	return isListOf(o.local, data[0].local) || !isValue && (containerName.MatchString(fold(o.local)) || o.isPlural())
}

// isFlatRecord is true for an element with several values, and nothing below them that could be a record.
func (o *outline) isFlatRecord() bool {
	mayBeRecord := func(child *outline) bool {
		return child.repeats || len(child.children) > 0 || !child.hasText && (len(child.attributes) > 0 || child.isPlural())
	}
	values := len(o.dataAttributes()) + len(o.dataChildren())
	return values > 1 && !o.isPlural() && !faultName.MatchString(fold(o.local)) && !slices.ContainsFunc(o.children, mayBeRecord)
}

// isEmptyList is false for what may be a record with only attributes, or a server's report of an error.
func (o *outline) isEmptyList() bool {
	if o.hasText || len(o.dataChildren()) > 0 || faultName.MatchString(fold(o.local)) {
		return false
	}
	return o.isPlural() || !o.hasFields()
}

// hasEmptyListOf tells whether a document in which nothing matched has the place for such records, with nothing like one in it.
func hasEmptyListOf(root *outline, wanted selector) bool {
	if found, err := findRecords(root); found == nil && err == nil {
		return true
	}

	for _, element := range root.all() {
		isParent := slices.ContainsFunc(wanted.paths, func(path []step) bool {
			last := len(path) - 1
			if last == 0 {
				return isListOf(element.local, path[last].local)
			}
			return path[last-1].matches(element.local, element.space)
		})
		mayBeRecord := func(child *outline) bool {
			return child.repeats || child.hasFields() || isListOf(element.local, child.local) || faultName.MatchString(fold(child.local))
		}
		if isParent && !slices.ContainsFunc(element.dataChildren(), mayBeRecord) {
			return true
		}
	}
	return false
}

func errUnclear(root *outline) error {
	answers := recordAnswers(root)
	err := errcode.FileLayout.Errorf("it is not clear which element of <%s> is a row; set records to its name or path, such as %s",
		root.local, answers[0].Properties["records"])
	return errcode.WithAnswers(err, answers...)
}

// recordAnswers offers the outermost elements that could be rows, with the likeliest first, and then the root.
func recordAnswers(root *outline) (answers []errcode.Answer) {
	const mostAnswers = 4
	var likely, possible []*outline
	for _, element := range root.all()[1:] {
		switch {
		case element.repeats, isListOf(element.parent.local, element.local):
			likely = append(likely, element)
		case element.hasFields() && !element.isWrapper() && !isEnvelopeName(element.local):
			possible = append(possible, element)
		}
	}

	candidates := slices.Concat(likely, possible)
	for _, element := range candidates[:min(len(candidates), mostAnswers)] {
		answers = append(answers, recordAnswer(element.path()))
	}
	return append(answers, errcode.PropertyAnswer("The whole of <"+root.local+"> is one row", "records", topLevel))
}

func recordAnswer(path string) errcode.Answer {
	return errcode.PropertyAnswer("A row for each "+path, "records", path)
}
