package xmlfile

import (
	"regexp"
	"slices"
	"strings"
)

// This file has what the names of elements tell about them.

func fold(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

// isListOf is true for pairs such as orders and order, OrderList and Order, or ArrayOfOrder and Order.
func isListOf(parent, child string) bool {
	parent, child = fold(parent), fold(child)
	forms := []string{child + "s", child + "es", strings.TrimSuffix(child, "y") + "ies", child + "list", child + "set", "listof" + child}
	forms = append(forms, "arrayof"+child, "listof"+child+"s")
	endsInPlural := len(child) > 2 && strings.HasSuffix(parent, child+"s") // as do OrderLines and Line
	return endsInPlural || slices.Contains(forms, parent)
}

var (
	pluralName = regexp.MustCompile(`([^su]s|list)$|^(arrayof|listof)`)
	// containerName is that of an element which may hold anything.
	containerName = regexp.MustCompile(
		`^(root|data|dataset|dataroot|document|export|catalog|feed|table|list|envelope|body|items|rows|records|entries|results)$|` +
			`(response|result|resultset)$`)
	recordName = regexp.MustCompile(`^(row|record|item|entry)$`)
	faultName  = regexp.MustCompile(`(error|errors|fault|exception)$`)
	// envelopeName is what an API or an export puts around its records. Any other name may be that of data.
	envelopeName = regexp.MustCompile(`^(` +
		`(total|row|record|item|result|page)?count|total(rows|records|items|results|pages)?|` +
		`(next|prev|previous|first|last|current|per)?(page|cursor|link|url|token|offset|marker)+(size|number)?|next|prev|previous|` +
		`paging|pagination|limit|size|(has)?more|istruncated|links|href|status|ok|success|version|meta|metadata|requestid|` +
		`(generated|exported|created|updated)(at|on)?|timestamp|lang)$`)
)

func isEnvelopeName(name string) bool { return envelopeName.MatchString(fold(name)) }
