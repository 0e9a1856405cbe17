package file_test

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats/ziparchive"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/testzip"
)

const firstRows, secondRows, bothRows = "a,b\n1,x\n", "b,a\ny,2\n", "a:integer b / 1|x / 2|y"

func TestTheMembersOfAnArchive(t *testing.T) {
	of := func(members ...string) string { return testzip.Of(t, members...) }
	withNotes := of("out/a.csv", firstRows, "out/b.csv", secondRows, "notes.dat", "hello")
	checkAll(t, "in.zip", []example{
		{"in the order of their names", of("b.csv", secondRows, "a.csv", firstRows), "", bothRows, ""},
		{"of several formats", of("a.json", `{"a":1,"b":"x"}`, "b.xml", `<os><o a="2" b="y"/></os>`), "", bothRows, ""},
		{
			"with companions",
			of("d/", "", "d/a.csv", firstRows, `d\b.csv`, secondRows, "README.txt", "x",
				"__MACOSX/d/a.csv", "x", ".DS_Store", "x"),
			"", bothRows, "in.zip/README.txt is left out",
		},
		{"one that may be data", withNotes, "", "", "notes.dat may be data"},
		{"by a pattern", withNotes, `"members": "*.csv"`, bothRows, "members that do not match *.csv: 1"},
		{"by a path", withNotes, `"members": "out/a.csv"`, "a:integer b / 1|x", ""},
		{"no match", withNotes, `"members": "*.xml"`, "", "no member to read"},
		{"folders that give a column", of("y=7/a.csv", firstRows), "", "a:integer b y:integer / 1|x|7", ""},
		{"a name in an old code page", of("K\x94ln.csv", firstRows), `"members": "Köln.csv"`, "a:integer b / 1|x", ""},
		{"none", of(), "", "", "it has no member"},
		{"one name twice", of("a.csv", firstRows, "./a.csv", secondRows), "", "", "two members named a.csv"},
		{"a name that points outside", of("../a.csv", firstRows), "", "", "points outside"},
		{"an archive within", of("a.csv", firstRows, "more.zip", of()), "", "", "more.zip is another archive"},
		{"a wrong checksum", strings.Replace(of("a.csv", firstRows), "1,x", "7,x", 1), "", "", "in.zip/a.csv: the archive is damaged"},
		{"cut short", withNotes[:len(withNotes)-30], "", "", "cut short"},
	})
	checkAll(t, "in.dat", []example{{"under another ending", of("a.csv", firstRows), `"compression": "zip"`, "a:integer b / 1|x", ""}})
}

func TestAnArchiveIsRefusedByItsDirectory(t *testing.T) {
	one := func(header zip.FileHeader) string {
		header.Name = "a.csv"
		return testzip.OfHeaders(t, header)
	}
	many := slices.Repeat([]zip.FileHeader{{Name: "a"}}, ziparchive.MaxMembers+1)
	checkAll(t, "in.zip", []example{
		{"encrypted", one(zip.FileHeader{Flags: 1}), "", "", "a.csv is encrypted"},
		{"Deflate64", one(zip.FileHeader{Method: 9}), "", "", "compressed with Deflate64"},
		{"too large", one(zip.FileHeader{Method: zip.Deflate, UncompressedSize64: 1 << 63}), "", "", "more than 100 GiB"},
		{"too dense", one(zip.FileHeader{Method: zip.Deflate, UncompressedSize64: 2 << 30}), "", "", "more than 200 times its size"},
		{"too many", testzip.OfHeaders(t, many...), "", "", "more than 100,000 members"},
	})
}

func TestAnArchiveHoldsFilesThatAreReadFromTheirEnds(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", firstRows)
	f.MustRun(copying("in.csv", "", "a.xlsx"))
	f.Write("in.csv", secondRows)
	f.MustRun(copying("in.csv", "", "b.parquet.gz"))
	f.Write("in.zip", testzip.Of(t, "a.xlsx", f.Read("a.xlsx"), "b.parquet.gz", f.Read("b.parquet.gz")))
	f.check("in.zip", example{want: bothRows})

	f.Write("book.zip", f.Read("a.xlsx"))
	f.check("book.zip", example{says: "set format to xlsx"})
	f.check("book.zip", example{members: `"format": "xlsx"`, want: "a:integer b / 1|x"})
}

func (f folder) withBucket() *fakes3.Server {
	store := fakes3.Start(f.t)
	f.Connections["lake"] = store.URL("")
	return store
}

const inBucket, fromLake = "s3://" + fakes3.Bucket + "/in/", `"connection": "lake"`

func isDownload(r *http.Request) bool {
	return r.Method == http.MethodGet && !r.URL.Query().Has("list-type")
}

func TestAnArchiveIsDownloadedAndRecordedOnce(t *testing.T) {
	f := newFolder(t)
	store := f.withBucket()
	archives := map[string]string{
		"1.zip": testzip.Of(t, "a.csv", firstRows, "b.csv", "Title\n\na,b\n2,y\n3\n"), "2.zip": testzip.Of(t, "a.csv", secondRows),
	}
	for name, contents := range archives {
		f.Write(name, contents)
		store.Put("in/"+name, []byte(contents))
	}

	var downloads atomic.Int64
	store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isDownload(r) {
			downloads.Add(1)
		}
		server.ServeHTTP(w, r)
	})

	for _, folder := range []string{"", inBucket} {
		result := f.MustRun(copying(folder+"*.zip", fromLake, "out.csv"))
		require.Equal(t, "a,b\n1,x\n2,y\n2,y\n", f.Read("out.csv"))
		require.Equal(t, folder+"1.zip/b.csv line 5", result.Rejects[0].Place())
		require.Len(t, result.Files, 2)
		require.Equal(t, "above the header, in b.csv", result.Files[0].LeftOutLines[0].Reason)
		for _, file := range result.Files {
			contents := archives[strings.TrimPrefix(file.Name, folder)]
			require.Equal(t, fmt.Sprintf("%d %x", len(contents), sha256.Sum256([]byte(contents))), fmt.Sprint(file.Size, " ", file.SHA256))
		}
	}
	require.EqualValues(t, 2, downloads.Load())
}

func TestWritingAnArchive(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", firstRows)
	for path, want := range map[string]string{
		"out.zip": "out.csv " + firstRows, "out.tsv.zip": "out.tsv a\tb\n1\tx\n", "out.jsonl.zip": `out.jsonl {"a":1,"b":"x"}` + "\n",
	} {
		f.MustRun(copying("in.csv", "", path))
		require.Equal(t, want, f.onlyMember(path))
		f.check(path, example{want: "a:integer b / 1|x"})
	}

	f.MustRun(strings.Replace(copying("in.csv", "", "part.zip"), `"max_errors"`, `"split_by": ["b"], "max_errors"`, 1))
	require.Equal(t, "part_x.csv "+firstRows, f.onlyMember("part_x.zip"))
	require.Contains(t, f.Run(copying("in.csv", "", "out.xlsx.zip")).Error.Message, "a zip archive already")
	require.Contains(t, f.Run(copying("in.csv", "", "out.xml")).Error.Message, "does not say what to write")
}

// onlyMember returns its name and its contents.
func (f folder) onlyMember(path string) string {
	archive, err := zip.OpenReader(f.Path(path))
	require.NoError(f.t, err)
	defer archive.Close()
	require.Len(f.t, archive.File, 1)

	member, err := archive.File[0].Open()
	require.NoError(f.t, err)
	contents, err := io.ReadAll(member)
	require.NoError(f.t, err)
	return archive.File[0].Name + " " + string(contents)
}
