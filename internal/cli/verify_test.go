package cli

import (
	"encoding/json"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/verify"
)

func TestVerifySaysWhatHeldAndLeavesNothing(t *testing.T) {
	s, address := newShell(t), testpg.URL(t)
	server := testpg.Connect(t, address)
	require.Contains(t, s.run(0, "connections verify", address), "Held: 8. Failed: 0.")

	// From now on, every new table with a memo changes it.
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	password, _ := parsed.User.Password()
	_, err = server.Exec(t.Context(), `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.memo = trim(new.memo);
			IF new.memo = 'last' THEN RAISE 'the password is `+password+`'; END IF; RETURN new; END $$;
		CREATE FUNCTION watch() RETURNS event_trigger LANGUAGE plpgsql AS $$ DECLARE made text; BEGIN
			FOR made IN SELECT object_identity FROM pg_event_trigger_ddl_commands()
				JOIN pg_attribute ON attrelid = objid AND attname = 'memo' WHERE object_type = 'table' LOOP
				EXECUTE format('CREATE TRIGGER spoil BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION spoil()', made);
			END LOOP; END $$;
		CREATE EVENT TRIGGER watch ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION watch()`)
	require.NoError(t, err)
	output := s.run(1, "connections verify --json", address)
	require.NotContains(t, output, password)
	var report verify.Report
	require.NoError(t, json.Unmarshal([]byte(output), &report))
	require.Equal(t, "Held: 6. Failed: 2. Not tried: 0.", report.Summary(), output)

	var left int
	require.NoError(t, server.QueryRow(t.Context(), "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").Scan(&left))
	require.Zero(t, left)
}

func TestVerifyStopsAtOnceWhereItCannotWork(t *testing.T) {
	s := newShell(t)
	require.Contains(t, s.run(1, "connections verify --json", testpg.URL(t)+"&search_path=missing"), "nothing was tried")
	require.Contains(t, s.run(2, "connections verify sqlite:a.db --s3-connection lake --json"), "cannot fetch rows from a store")
}
