package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

func feeding(writer string) string {
	return `{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "table": "src",
		"watermark": "id"}}, ` + writer + `],
		"links": [{"from": "read", "to": "write"}]}`
}

const sixIDs = "create table src (id integer); insert into src values (1), (2), (3), (4), (5), (6); create table t (id integer)"

func TestAKillBetweenAMarkAndItsIntentLeavesNothingInDoubt(t *testing.T) {
	s := newSite(t, "sqlite")
	s.Exec(sixIDs)
	s.script("feed.json", feeding(`{"id": "write", "type": "table.write", "properties": {"connection": "db", "table": "t"}}`))
	s.killedAt(1, "run", "feed.json")
	project := scripttest.New(t)
	project.Connections["db"] = "sqlite:" + s.Path("p.stv")
	project.Exec("delete from stages; delete from writes; delete from intents")

	s.succeeds("resume", "1")
	s.succeeds("run", "feed.json")
	require.Equal(t, "1 2 3 4 5 6", s.Rows("select id from t order by 1"))
}

const inPairs = `{"id": "write", "type": "parallel.load", "properties": {"connection": "db", "table": "t", "threads": 1, "batch_size": 2}}`

func TestAKilledParallelLoadGoesOnOnceItsRowsAreCleared(t *testing.T) {
	s := newSite(t, "postgres")
	s.Exec(sixIDs)
	s.script("feed.json", feeding(inPairs))
	s.Exec(`create function slow() returns trigger language plpgsql as $$ begin
			if new.id = 5 then perform pg_sleep(3); end if; return new; end $$;
		create trigger slow before insert on t for each row execute function slow()`)
	command := s.command(program, "run", "feed.json")
	wait := s.start(command)
	require.Eventually(t, func() bool { return s.Rows("select id from t") != "" }, time.Minute, 10*time.Millisecond)
	require.NoError(t, command.Process.Kill())
	wait()
	require.Contains(t, s.run("run", "feed.json").Stderr, "stevedore resume 1")
	require.Contains(t, s.run("resume", "1").Stderr, "--assume rolled-back")

	s.Exec("drop trigger slow on t; delete from t")
	s.succeeds("resume", "1", "--assume", "rolled-back")
	s.succeeds("run", "feed.json")
	require.Equal(t, "1 2 3 4 5 6", s.Rows("select id from t order by 1"))
}

func TestAParallelLoadThatFailsIsResumedFromItsMark(t *testing.T) {
	s := newSite(t, "postgres")
	s.Exec(sixIDs)
	s.Exec(`create function refuse() returns trigger language plpgsql as $$ begin
			if new.id = 5 then raise exception 'no room' using errcode = 'disk_full'; end if; return new; end $$;
		create trigger refuse before insert on t for each row execute function refuse()`)
	s.script("feed.json", feeding(inPairs))
	require.Equal(t, 1, s.run("run", "feed.json").ExitCode)
	require.NotEmpty(t, s.Rows("select id from t"))

	s.Exec("drop trigger refuse on t")
	s.succeeds("resume", "1")
	s.succeeds("run", "feed.json")
	require.Equal(t, "1 2 3 4 5 6", s.Rows("select id from t order by 1"))
}
