package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCompareExitsWithOneAndShowsBothValues(t *testing.T) {
	s := newShell(t)
	s.write("a.csv", "id,price\n1,1.50\n2,2.25\n3,3.00\n")
	s.write("b.csv", "id,price\n1,1.5\n2,2.26\n4,4\n")
	s.run(0, "load a.csv --to sqlite:a.db --table t --key id")
	s.run(0, "load b.csv --to sqlite:b.db --table t --key id")
	s.run(0, "connections add shop=sqlite:a.db --project p.stv")

	require.Contains(t, s.run(0, "compare --from shop --to sqlite:a.db --project p.stv"), "Equal: 1 table, 3 rows.")

	const both = "compare --from sqlite:a.db --to sqlite:b.db"
	require.Equal(t, `TABLE  KEY  SOURCE  TARGET  RESULT
t      id   3       3       1 missing, 1 extra, 1 changed

t:
  id = 2: price is '2.25' in the source, and '2.26' in the target
  … and 2 more, in all.csv

The table differs.
`, s.run(1, both+" --show 1 -o all.csv"))
	require.Equal(t, `table_name,difference,row_key,column_name,source_value,target_value,reason
t,changed,id = 2,price,2.25,2.26,
t,missing,id = 3,,"{""id"":""3"",""price"":""3""}",,
t,extra,id = 4,,,"{""id"":""4"",""price"":""4""}",
`, s.read("all.csv"))

	var result comparisonJSON
	require.NoError(t, json.Unmarshal([]byte(s.run(1, both+" --json")), &result))
	require.False(t, result.Equal)
	require.EqualValues(t, 1, result.Tables[0].Changed)
	require.Equal(t, "2.26", *result.Tables[0].First[0].Target)

	s.run(0, both, "--where", "t=id = 1")
	s.run(2, both+" -o b.db")
	require.Contains(t, s.log, "no output may replace")
	s.run(1, "compare --from sqlite:a.db --to sqlite:typo.db")
	require.NoFileExists(t, "typo.db")
	s.run(2, "compare --from sqlite:a.db --to shop")
	require.Contains(t, s.log, `--to: there is no connection "shop"`)
}

func TestUnloadWritesATableOrAQuery(t *testing.T) {
	s := newShell(t)
	s.write("a.csv", "id,name\n1,Ann\n2,${x}\n")
	s.run(0, "load a.csv --to sqlite:a.db --table t")
	s.run(0, "connections add shop=sqlite:a.db --project p.stv")

	require.EqualValues(t, 2, s.report(0, "unload --from shop --project p.stv --table main.t -o t.csv").Loaded)
	require.Equal(t, s.read("a.csv"), s.read("t.csv"))

	s.run(0, "unload --from sqlite:a.db -o q.jsonl --query", "select id from t where name = '${x}'")
	require.JSONEq(t, `{"id": 2}`, s.read("q.jsonl"))

	s.run(0, "unload --from sqlite:a.db --table t --columns name,id --where id=1 --header=false --delimiter ; -o t.txt --format csv")
	require.Equal(t, "Ann;1\n", s.read("t.txt"))

	s.run(0, "unload --from sqlite:a.db --table t --split-by id --header=false -o t.csv")
	require.Equal(t, "1,Ann\n", s.read("t_1.csv"))

	s.run(0, "unload --from sqlite:a.db --table t --sheet People -o t.xlsx")
	require.EqualValues(t, 2, s.report(0, "load t.xlsx --sheet People --to sqlite:a.db --table people").Loaded)

	s.run(1, "unload --from sqlite:a.db --table nothing -o t.csv")
	require.Equal(t, s.read("a.csv"), s.read("t.csv"))
	s.run(2, "unload --from sqlite:a.db -o t.csv")
	s.run(2, "unload --from sqlite:a.db --table t --query x -o t.csv")
}
