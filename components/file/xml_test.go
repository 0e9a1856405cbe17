package file_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

func orders(records ...string) string {
	return "<orders>\n<order>" + strings.Join(records, "</order>\n<order>") + "</order>\n</orders>"
}

func TestXMLRecordsAreFoundAtOneLevelHoweverManyThereAre(t *testing.T) {
	const one, two, stop = "a:integer b / 1|x", "a:integer b / 1|x / 2|y", "set records"
	const first, second = "<a>1</a><b>x</b>", "<a>2</a><b>y</b>"
	listed := typed("a:integer", "b:text")
	checkAll(t, "in.xml", []example{
		{"many", orders(first, second), "", two, "the rows are taken from /orders/order"},
		{"one", orders(first), "", one, ""},
		{"one, with a list in it", orders("<line>1</line><line>2</line>"), "", `line:json / ["1","2"]`, ""},
		{"none", `<orders count="0"/>`, listed, "a:integer b", ""},
		{"none, with no columns", `<orders/>`, "", "", "list them in columns"},
		{"other names", "<shop><book>" + first + "</book><book>" + second + "</book></shop>", "", two, ""},
		{"one of those", "<shop><book>" + first + "</book></shop>", "", one, ""},
		{"wrapped", "<response><count>2</count>\n" + orders(first, second) + "</response>", "", two, "line 1 is left out (outside"},
		{"wrapped one", "<response><count>1</count>" + orders(first) + "</response>", "", one, ""},
		{"wrapped none", "<response><count>0</count><orders/></response>", listed, "a:integer b", ""},
		{"values", "<ids><id>1</id><id>2</id></ids>", "", "id:integer / 1 / 2", ""},
		{"a batch or a record", "<x><batch><line>" + first + "</line><line>" + second + "</line></batch></x>", "", "", stop},
		{"the same with one", "<x><batch><line>" + first + "</line></batch></x>", "", "", stop},
		{"several lists", "<x>" + orders(first) + orders(second) + "</x>", "", "", stop},
		{"data beside the list", "<x><shop>7</shop>" + orders(first) + "</x>", "", "", stop},
		{"a root with an id", `<order id="1"><line>` + first + "</line><line>" + second + "</line></order>", "", "", stop},
		{"a lone record", "<order>" + first + "</order>", "", "", stop},
		{"that record", "<order>" + first + "</order>", `"records": "."`, one, ""},
		{"a server's error", "<response><error><code>5</code><text>busy</text></error></response>", listed, "", stop},
	})
}

func TestXMLRecordsCanBeNamed(t *testing.T) {
	const both = "<x><new><o><a>1</a></o></new><old><o><a>2</a></o></old></x>"
	const spaces = `<x xmlns:p="urn:p" xmlns:q="urn:q"><p:o a="1"/><q:o a="2"/></x>`
	records := func(path string) string { return `"records": "` + path + `", ` + typed("a:integer") }
	checkAll(t, "in.xml", []example{
		{"a path", both, records("new/o"), "a:integer / 1", "outside the records): /x/old/o/a"},
		{"from the root", both, records("/x/old/o"), "a:integer / 2", ""},
		{"with dots", both, records("old.o"), "a:integer / 2", ""},
		{"two places", both, records("o"), "", "both /x/new/o and /x/old/o"},
		{"anywhere", both, records("//o"), "a:integer / 1 / 2", ""},
		{"two namespaces", spaces, records("o"), "", "both /x/{urn:p}o and /x/{urn:q}o"},
		{"one of them", spaces, records("/x/{urn:q}o"), "a:integer / 2", ""},
		{"misspelt", orders("<a>1</a>"), records("orders/ordr"), "", `has no element "orders/ordr"`},
		{"an empty page", "<r><shop>7</shop><items/></r>", records("item"), "a:integer", ""},
		{"an error in its place", "<r><message>busy</message></r>", records("item"), "", `has no element "item"`},
	})
}

func TestEachAnswerToUnclearXMLReadsIt(t *testing.T) {
	f := newFolder(t)
	f.Write("in.xml", `<x><shop id="7"/><o id="1"/><o id="2"/></x>`)
	_, err := f.preview("in.xml", "")

	var rows []int
	for _, answer := range errcode.AnswersOf(err) {
		preview, err := f.preview("in.xml", `"records": "`+answer.Properties["records"]+`"`)
		require.NoError(t, err)
		rows = append(rows, preview.Rows.Len())
	}
	require.Equal(t, []int{2, 1, 1}, rows)
}

func TestXMLColumns(t *testing.T) {
	const xsi = ` xmlns:i="http://www.w3.org/2001/XMLSchema-instance"`
	const address, tags = `<at kind="home"><city>Oslo</city></at>`, "<tag>a</tag><tag>b</tag>"
	checkAll(t, "in.xml", []example{
		{"attributes", `<os><o id="1"><p cur="EUR">2.5</p></o></os>`, "", "id:integer p:decimal(15,1) p.cur / 1|2.5|EUR", ""},
		{"missing and empty", orders("<a>x</a><b/>", "<b>y</b>"), "", "a b / x| / NULL|y", ""},
		{"nil", orders("<a i:nil='true'"+xsi+"/>", "<a>x</a>"), "", "a / NULL / x", ""},
		{"text", orders("<a>1 &lt; 2<!-- no --> &#233;<![CDATA[ <&> ]]></a>"), "", "a / 1 < 2 é <&> ", ""},
		{"nested", orders(address), "", `at:json / {"kind":"home","city":"Oslo"}`, ""},
		{"flattened", orders(address, "<at/>"), `"flatten": true`, "at.kind at.city / home|Oslo / NULL|NULL", ""},
		{"repeated", orders("<tag>c</tag>", tags), "", `tag:json / ["c"] / ["a","b"]`, ""},
		{"a list of one", orders("<tags><tag>c</tag></tags>"), `"flatten": true`, `tags.tag:json / ["c"]`, ""},
		{"a named list", orders("<tag>c</tag>"), `"lists": "tag"`, `tag:json / ["c"]`, ""},
		{"a list by its type", orders("<tag>c</tag>"), typed("tag:json"), `tag:json / ["c"]`, ""},
		{"repeated, but typed", orders("<tag>c</tag>", tags), typed("tag:text"), "tag / c / !3 invalid_record", "name it in lists"},
		{"mixed", orders("<p>a <b>b</b> c</p>", "<p><b>d</b></p>"), "", "p / a <b>b</b> c / <b>d</b>", ""},
		{"text in the record", orders("note<a>x</a>"), "", "order a / note<a>x</a>|x", ""},
		{"an attribute and a child", `<os><o id="a"><id>b</id></o></os>`, "", "@id id / a|b", ""},
		{"case", orders("<ID>a</ID>", "<id>b</id>"), "", "ID / a / b", ""},
		{"both cases", orders("<ID>a</ID><id>b</id>"), "", "ID id / a|b", ""},
		{"prefixes", orders(`<p:a xmlns:p="urn:1">x</p:a>`, `<a xmlns="urn:1">y</a>`), "", "a / x / y", ""},
		{"namespaces", orders(`<p:a xmlns:p="urn:1">x</p:a><a>y</a>`), "", "{urn:1}a a / x|y", ""},
		{"an entity", `<!DOCTYPE orders [<!ENTITY co "A &amp; B">]>` + orders("<a>&co;</a>"), "", "a / A & B", ""},
	})
}

func TestXMLEncodings(t *testing.T) {
	declared := func(name, text string) string {
		return `<?xml version="1.1" encoding="` + name + `"?>` + orders("<a>"+text+"</a>")
	}
	wide := strings.Join(strings.Split(declared("UTF-16", "u"), ""), "\x00") + "\x00"
	checkAll(t, "in.xml", []example{
		{"Latin-1", declared("ISO-8859-1", "\xfc"), "", "a / ü", ""},
		{"the option wins", declared("UTF-8", "\xfc"), `"encoding": "windows-1252"`, "a / ü", ""},
		{"UTF-16", "\xff\xfe" + wide, "", "a / u", ""},
		{"UTF-16 with no mark", wide, "", "a / u", ""},
		{"UTF-16 in name only", declared("utf-16", "ü"), "", "a / ü", ""},
		{"unknown", declared("EBCDIC-X", "u"), "", "", `declares the encoding "EBCDIC-X"`},
	})
}

func TestBadXML(t *testing.T) {
	const good, rejected = "<a>x</a>", "a / x / !3 invalid_record"
	const entities = `<!DOCTYPE orders [<!ENTITY file SYSTEM "in.xml"><!ENTITY one "1"><!ENTITY two "&one;&one;">]>`
	large := `<!DOCTYPE orders [<!ENTITY e "` + strings.Repeat("x", 1<<20) + `">]>`
	checkAll(t, "in.xml", []example{
		{"an ampersand", orders(good, "<a>A & B</a>"), "", rejected, "write &amp;"},
		{"a repeated attribute", orders(good, `<a b="1" b="2"/>`), "", rejected, "the attribute b twice"},
		{"an unknown prefix", orders(good, `<p:a/>`), "", rejected, "not declared"},
		{"half a character", orders(good, `<a>&#xD83D;</a>`), "", rejected, "surrogate"},
		{"bad bytes", orders(good, "<a>\xfc</a>"), "", "a / x / !3 invalid_encoding", "set encoding"},
		{"an external entity", entities + orders(good, "<a>&file;</a>"), "", rejected, "no entity is read from outside"},
		{"an entity of entities", entities + orders(good, "<a>&two;</a>"), "", rejected, "within another"},
		{"large entities", large + orders(good, strings.Repeat("<a>&e;</a>", 33)), "", rejected, "more than 32 MiB"},
		{"default attributes", `<!DOCTYPE orders [<!ATTLIST a unit CDATA "kg">]>` + orders(good), "", "", "unit a default"},
		{"cut between records", strings.TrimSuffix(orders(good), "</orders>"), "", "", "<orders> of line 1 is closed"},
		{"cut in a tag", strings.TrimSuffix(orders(good), ">"), "", "", "cut short"},
		{"a second root", orders(good) + orders(good), "", "", "line 3 is not valid XML: <orders> is a second root"},
		{"crossed tags", orders("<a><b></a></b>"), "", "", "</a> does not close <b> of line 2"},
		{"the root's attribute twice", `<os v="1" v="2"><o a="1"/></os>`, "", "", "the attribute v twice"},
		{"nothing", "", "", "", "it is empty"},
		{"a web page", "<!DOCTYPE html><html><p/><p/></html>", "", "", "a web page"},
		{"too deep", strings.Repeat("<a>", formats.MaxNesting+1), "", "", "more than 200 levels"},
		{"too long", "<o>" + strings.Repeat("x", formats.MaxRowBytes), "", "", "longer than 32 MiB"},
	})
}

func TestXMLFilesShareTheirColumns(t *testing.T) {
	f := newFolder(t)
	require.NoError(t, os.Mkdir(f.Path("in"), 0o700))
	f.Write("in/1.xml", "<orders/>")
	f.Write("in/2.xml", `<p:orders xmlns:p="urn:v1"><p:order><p:id>1</p:id><p:tag>a</p:tag></p:order></p:orders>`)
	f.Write("in/3.xml", `<orders xmlns="urn:v2"><order><tag>b</tag><tag>c</tag><id>2</id><n>x</n></order></orders>`)
	f.check("in", example{want: `id:integer tag:json n / 1|["a"]|NULL / 2|["b","c"]|x`})

	f.Write("in/4.xml", `<shops><shop><name>x</name><city>y</city></shop></shops>`)
	f.check("in", example{says: "mostly not those of the files before it"})
}

func TestXMLFilesOfOtherRecordsAreNotMerged(t *testing.T) {
	f := newFolder(t)
	f.deliver("in/1.xml", `<orders><order id="1" total="5"/></orders>`, 0)
	f.Write("in/2.xml", `<refunds><refund id="2" total="5"/></refunds>`)
	require.Contains(t, f.Run(copying("in", "", "out.csv")).Error.Message, "are <order>, and those of in/2.xml are <refund>")

	f.Write("in/2.xml", `<errors><error id="2" total="5"/></errors>`)
	require.Contains(t, f.Run(copying("in/2.xml", "", "out.csv")).Error.Message, "set records")
}

func TestOneXMLRecordsTextLeavesTheOthersJSONAsItIs(t *testing.T) {
	f := newFolder(t)
	f.Write("in.xml", `<os><o id="1"><tags><tag>x</tag></tags></o><o id="2"><tags/></o><o id="3"><tags>12</tags></o></os>`)
	f.MustRun(copying("in.xml", `"columns": [{"name": "tags", "type": "json"}]`, "out.jsonl"))
	require.Equal(t, `{"id":1,"tags":{"tag":["x"]}}
{"id":2}
{"id":3,"tags":{"#text":"12"}}
`, f.Read("out.jsonl"))
}
