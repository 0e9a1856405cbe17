package designer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testzip"
)

func TestLoadAFileAsksWhichMembersAndWhichElement(t *testing.T) {
	const stock = `<export><shop>7</shop><item id="1"><at><bin>a</bin></at></item><item id="2"><at><bin>b</bin></at></item></export>`
	f := loadingFile(t, "stock.xml.zip", testzip.Of(t, "stock.xml", stock, "notes.dat", "x"))
	f.Click("Read its .xml members", "A row for each /export/item", "One json column", "A column for each member")
	f.Expect("at.bin")
	f.Expect("2 rows, none rejected")
	f.Click("Load")
	f.Expect("2 loaded")
	require.Equal(t, "1 2", f.query("select group_concat(id, ' ') from stock"))
}
