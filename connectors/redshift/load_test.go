package redshift_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/fakes3"
)

func TestBatchSizeHoldsWhateverTheWidth(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	names := strings.Split("a b c d e f g h i j k l m n o p q", " ") // 2048 rows of these are more values than there can be parameters
	s.Exec("CREATE TABLE {t} (" + strings.Join(names, " int, ") + " int)")
	csv := strings.Join(names, ",") + strings.Repeat("\n"+strings.Repeat("1000000,", 16)+"1", 4097)
	require.EqualValues(t, 4097, s.Load(csv).Loaded)
	require.EqualValues(t, 4097, s.Load(csv, `"batch_size": 4000`).Loaded)
	var sizes []int
	for _, statement := range s.Cluster.Statements("INSERT") {
		sizes = append(sizes, strings.Count(statement, "'1')"))
	}
	require.Equal(t, []int{2048, 2048, 1, 4000, 97}, sizes)
}

func TestNoStatementPasses16MB(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (v varchar(max))")
	require.EqualValues(t, 140, s.Load("v"+strings.Repeat("\n"+strings.Repeat(`\`, 60_000), 140)).Loaded) // each doubles in a literal
	require.Len(t, s.Cluster.Statements("INSERT"), 2)
}

func TestRowsTooLongForCOPYGoByINSERTOrAreRejected(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int, v super)")
	row := func(id int, letter string, count int) string {
		return fmt.Sprintf("%d,\"[%s0]\"\n", id, strings.Repeat(`""`+strings.Repeat(letter, 50_000)+`"",`, count))
	}
	result := s.Load("id,v\n"+row(1, "x", 0)+row(2, "'", 162)+row(3, "x", 84), s.Staged(), `"max_errors": 1`)
	require.Nil(t, result.Error)
	require.Equal(t, "too_long", result.RejectCodes())
	require.Equal(t, []int64{3}, result.RejectLines())
	require.Equal(t, [][]string{{"1"}, {"3"}}, s.Select("SELECT id FROM {t} ORDER BY 1"))
}

func TestARefusedINSERTNamesItsLines(t *testing.T) {
	s := fakeredshift.On(t, switches{Refuses: "poison"})
	s.Exec("CREATE TABLE {t} (v varchar(9))")
	result := s.Load("v\na\nb\nc\npoison\ne\n", `"batch_size": 2, "max_errors": -1`)
	require.Contains(t, result.Error.Message, "from in.csv line 4 to in.csv line 5")
	require.Equal(t, "0", s.Exec("SELECT count(*) FROM {t}"))
}

func TestAMissingPrivilegeIsNamed(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int)")
	var guest string
	guest, s.Connections["db"] = s.Cluster.AddUser()
	for _, way := range []string{`"batch_size": 1`, s.Staged()} {
		result := s.Load("id\n1\n", way)
		require.Equal(t, "permission_denied", result.FailureType())
		require.Contains(t, result.Error.Message, "GRANT INSERT ON "+s.Table+" TO "+guest)
	}
	require.Empty(t, s.Cluster.S3.Keys(""))
}

func TestUpsertKeepsTheLastRowOfEachKey(t *testing.T) {
	bothWays(t, func(t *testing.T, s *site, way string) {
		s.Exec("CREATE TABLE {t} (a int, b varchar(3), v varbyte(2)); " +
			"INSERT INTO {t} VALUES (1, 'x', FROM_HEX('00')), (1, 'y', FROM_HEX('00'))")
		// An empty binary value cannot be staged, so these rows take both roads.
		result := s.Load("a,b,v\n1,x,\\x01\n1,x,\\x\n2,x,\\x\n2,x,\\x02\n", way, `"mode": "upsert", "key": ["a", "b"]`)
		require.EqualValues(t, 4, result.Loaded)
		require.Nil(t, s.Load("a,b\n1,y\n3,z\n", way, `"mode": "upsert", "key": ["a", "b"]`).Error)
		require.Equal(t, [][]string{{"1", "x", `\x`}, {"1", "y", `\x00`}, {"2", "x", `\x02`}, {"3", "z", "NULL"}},
			s.Select("SELECT * FROM {t} ORDER BY 1, 2"))
	})
}

func TestUpsertRejectsAKeyThatDiffersFromAnotherOnlyInTrailingBlanks(t *testing.T) {
	bothWays(t, func(t *testing.T, s *site, way string) {
		s.Exec("CREATE TABLE {t} (k varchar(9), n int, v int); INSERT INTO {t} VALUES ('a', 1, 0), ('b ', 1, 0), ('c ', 1, 0)")
		const csv = "k,n,v\na ,1,2\nb,1,3\nc ,1,4\nd ,1,5\nd,1,6\nd ,1,7\na ,2,8\na,1,9\n"
		result := s.Load(csv, way, `"mode": "upsert", "key": ["k", "n"], "max_errors": 3`)
		require.Nil(t, result.Error)
		require.Equal(t, []int64{2, 3, 6}, result.RejectLines())
		require.Equal(t, "duplicate_key k", result.Rejects[0].Code+" "+result.Rejects[0].Field)
		require.EqualValues(t, 5, result.Loaded)
		require.Equal(t, [][]string{{"b ", "0"}, {"c ", "4"}, {"d ", "7"}, {"a ", "8"}, {"a", "9"}},
			s.Select("SELECT k, v FROM {t} ORDER BY v"))
	})
}

func TestUpsertGoesByTheKeysOwnCollation(t *testing.T) {
	bothWays(t, func(t *testing.T, s *site, way string) {
		s.Exec("CREATE TABLE {t} (k varchar(9) COLLATE case_insensitive, v int); INSERT INTO {t} VALUES ('ann', 0)")
		require.Nil(t, s.Load("k,v\nAnn,1\nANN,2\n", way, `"mode": "upsert", "key": ["k"]`).Error)
		require.Equal(t, [][]string{{"ann", "2"}}, s.Select("SELECT * FROM {t}"))
	})
}

func TestExplicitIDsAreLoadedByCOPY(t *testing.T) {
	const explicit, csv = `"explicit_ids": true`, "id,v\n70,\\x01\n80,\\x\n90,\n"
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		s.Exec("CREATE TABLE {t} (id bigint IDENTITY(1, 1) NOT NULL, v varbyte)")
		require.Contains(t, s.Load(csv, explicit).Error.Message, "set s3_connection")
		require.Contains(t, s.Load(csv, explicit, s.Staged(), `"mode": "upsert", "key": ["id"]`).Error.Message, "upsert cannot")

		result := s.Load(csv, explicit, s.Staged(), `"max_errors": 1`)
		require.Nil(t, result.Error)
		require.Equal(t, []int64{3}, result.RejectLines()) // an empty binary value needs an INSERT
		require.Equal(t, [][]string{{"70", `\x01`}, {"90", "NULL"}}, s.Select("SELECT * FROM {t} ORDER BY 1"))
		require.Nil(t, s.Load("v\n\\x02\n", explicit, s.Staged()).Error)
	})
}

func TestAStagedNULLDoesNotDependOnTheEmptyField(t *testing.T) {
	s := fakeredshift.On(t, switches{EmptyFieldIsBinary: true})
	s.Exec("CREATE TABLE {t} (id int, v varbyte)")
	require.Nil(t, s.Load("id,v\n1,\n", s.Staged()).Error)
	require.Equal(t, [][]string{{"1", "NULL"}}, s.Select("SELECT * FROM {t}"))
}

func TestACOPYIsCountedByItsNotice(t *testing.T) {
	s := fakeredshift.On(t, switches{ConcurrencyScaling: true})
	s.Connections["db"] += "&error_wait=0"
	s.Exec("CREATE TABLE {t} (id int)")
	require.EqualValues(t, 2, s.Load("id\n1\n2\n", s.Staged()).Loaded)
}

func TestOneCOPYLoadsSeveralPartsAndItsErrorsKeepTheirLines(t *testing.T) {
	s := fakeredshift.On(t, switches{Refuses: "poison"})
	s.Exec("CREATE TABLE {t} (id int, memo varchar(300))")
	var csv strings.Builder
	csv.WriteString("id,memo\n")
	random := rand.NewChaCha8([32]byte{})
	noise := make([]byte, 100)
	bad := []int64{}
	for id := range int64(24_000) {
		_, _ = random.Read(noise)
		switch id % 4001 {
		case 7:
			fmt.Fprintf(&csv, "%d,poison %[1]d\n", id)
			bad = append(bad, id+2)
		case 3: // never staged, so the lines of the parts are not those of the file
			csv.WriteString("x,bad id\n")
			bad = append(bad, id+2)
		default:
			fmt.Fprintf(&csv, "%d,%x\n", id, noise)
		}
	}

	result := s.Load(csv.String(), s.Staged(), `"max_errors": 12`)
	require.Equal(t, bad, result.RejectLines())
	last := result.Rejects[11]
	require.Equal(t, "20012,poison 20012 | memo | server_refused", last.Raw+" | "+last.Field+" | "+last.Code)
	require.Equal(t, "23988", s.Exec("SELECT count(*) FROM {t}"))
	require.Regexp(t, "compressed parts: [3-9]", result.Log)
	require.Len(t, s.Cluster.Statements("COPY"), 1)
	require.Empty(t, s.Cluster.Statements("INSERT"))
	require.Empty(t, s.Cluster.S3.Keys(""))
}

func TestStagedErrorsAreTracedHoweverTheServerBehaves(t *testing.T) {
	const csv = "id,memo,v\n1,\"a\nb\nc\",\n2,\\N,\\x\n3,\"poison\nhere\",\n4,\"\",\n5,poison,\n6,,\n"
	for name, behaviour := range map[string]switches{
		"first line":            {},
		"last line":             {LineCount: fakeredshift.LastLine, QuotedMarkerIsNull: true},
		"records":               {LineCount: fakeredshift.Records, RollbackLosesCopyID: true},
		"Serverless":            {Serverless: true, ErrorLag: 100 * time.Millisecond, LineCount: fakeredshift.Records},
		"hidden until rollback": {HidesErrorsUntilEnd: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behaviour.Refuses = "poison"
			s := fakeredshift.On(t, behaviour)
			if behaviour.HidesErrorsUntilEnd {
				s.Connections["db"] += "&error_wait=0.1"
			}

			s.Exec("CREATE TABLE {t} (id int, memo varchar(20), v varbyte)")
			result := s.Load(csv, s.Staged(), `"max_errors": 2`)
			require.Equal(t, []int64{6, 9}, result.RejectLines())
			require.Empty(t, s.Cluster.S3.Keys(""))
			if behaviour.HidesErrorsUntilEnd {
				require.Equal(t, "load_errors_unlisted", result.FailureType())
				require.Empty(t, s.Select("SELECT * FROM {t}"))
				return
			}

			require.Equal(t, [][]string{{"1", "a\nb\nc"}, {"2", `\N`}, {"4", ""}, {"6", "NULL"}},
				s.Select("SELECT id, memo FROM {t} ORDER BY 1"))
			require.Equal(t, "too_many_errors", s.Load(csv, s.Staged(), `"max_errors": 1`).FailureType())
			require.Equal(t, "4", s.Exec("SELECT count(*) FROM {t}"))
		})
	}
}

func TestCOPYIsGivenTheRoleOrElseTheKeys(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int)")
	keys := s.Connections["s3"]
	for i, c := range [][2]string{
		{"&iam_role=default", "IAM_ROLE default REGION 'eu-west-1'"},
		{"&iam_role=" + fakeredshift.Role, "IAM_ROLE '" + fakeredshift.Role + "' REGION"},
		{"&session_token=short-lived", "SECRET_ACCESS_KEY '" + fakes3.SecretKey + "' SESSION_TOKEN 'short-lived'"},
	} {
		s.Connections["s3"] = keys + c[0]
		result := s.Load("id\n1\n", s.Staged())
		require.EqualValues(t, 1, result.Loaded)
		require.Contains(t, s.Cluster.Statements("COPY")[i], c[1])
		require.NotContains(t, result.Log, fakes3.SecretKey)
	}

	s.Connections["s3"] = keys + "&session_token=" + fakeredshift.ExpiredToken
	require.Contains(t, s.Load("id\n1\n", s.Staged()).Error.Message, "set the S3 connection's iam_role")
	s.Connections["s3"] = keys + "&iam_role=arn:aws:iam::1:role/other"
	require.Contains(t, s.Load("id\n1\n", s.Staged()).Error.Message, "Access Denied")
	require.Empty(t, s.Cluster.S3.Keys(""))
}

func TestTroubleWithTheBucket(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int)")
	s.Cluster.S3.Deny(http.MethodPut)
	require.Contains(t, s.Load("id\n1\n", s.Staged()).Error.Message, "allow s3:PutObject")

	s.Cluster.S3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !strings.HasSuffix(r.URL.Path, ".gz") { // a part vanishes before the COPY
			server.ServeHTTP(w, r)
		}
	})
	require.Contains(t, s.Load("id\n1\n", s.Staged()).Error.Message, "Mandatory url")

	s.Cluster.S3.Deny(http.MethodPost)
	result := s.Load("id\n1\n", s.Staged())
	require.Regexp(t, "staged files may be left in s3://loads/stage/stevedore-.*allow s3:DeleteObject", result.Log)
	require.Equal(t, "1", s.Exec("SELECT count(*) FROM {t}"))
}
