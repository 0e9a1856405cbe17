package notify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testsmtp"
	"stevedore/internal/workspace/jobs"
)

func TestAMailHasTheVariablesTheRejectsAndTheReceipt(t *testing.T) {
	withAndWithoutProject(t, func(t *testing.T, f *scripttest.Folder, server *testsmtp.Server) {
		result := f.Record(loadThen(`"max_errors": 5`, "success", notify(`"to": "Ann <ann@example.com>, bob@example.com",
			"subject": "${load.insert_count} loaded", "message": "${load.rejected_count} rejected", "attach": ["rejects", "receipt"]`)))
		require.Nil(t, result.Error)
		require.Contains(t, result.Log, "tell: sent a mail to ann@example.com, bob@example.com, with rejects.csv and receipt.html")

		got := server.TakeOne()
		require.Equal(t, []string{"ann@example.com", "bob@example.com"}, got.To)
		require.Equal(t, "1 loaded", got.Subject)
		require.Equal(t, "2 rejected", got.Text)
		require.Equal(t, twoRejects, got.Attachments["rejects.csv"])
		require.Contains(t, got.Attachments["receipt.html"], "3 read = 1 loaded + 2 rejected")
		require.Contains(t, got.Attachments["receipt.html"], "These are the counts so far")
		require.NotContains(t, got.Attachments["receipt.html"], "nil")
	})
}

func TestAFailureIsToldWithItsRejects(t *testing.T) {
	withAndWithoutProject(t, func(t *testing.T, f *scripttest.Folder, server *testsmtp.Server) {
		for _, port := range []string{"failure", "always"} {
			result := f.Record(loadThen(`"max_errors": 1`, port, mail(`"message": "It failed\n${load.error_type}", "attach": "rejects"`)))
			require.Equal(t, "too_many_errors", result.FailureType())

			got := server.TakeOne()
			require.Equal(t, "It failed", got.Subject)
			require.Equal(t, "It failed\ntoo_many_errors", got.Text)
			require.Equal(t, map[string]string{"rejects.csv": twoRejects}, got.Attachments)
		}
	})
}

func TestRejectsCrossBetweenACallerAndTheScriptThatItCalls(t *testing.T) {
	withAndWithoutProject(t, func(t *testing.T, f *scripttest.Folder, server *testsmtp.Server) {
		tell := mail(`"message": "m", "attach": "rejects, receipt", "only_if_rejects": true`)
		f.Write("load.json", string(f.Parse(loadThen(`"max_errors": 5`, "success", tell)).JSON()))
		result := f.Record(scriptOf("", []string{node("call", "script.run", `"script": "load.json"`), tell}, "call.success > tell"))
		require.Nil(t, result.Error)

		mails := server.Take()
		require.Len(t, mails, 2)
		for _, got := range mails {
			require.Equal(t, strings.ReplaceAll(twoRejects, "read,", "call/read,"), got.Attachments["rejects.csv"])
			require.Contains(t, got.Attachments["receipt.html"], "3 read = 1 loaded + 2 rejected")
		}
	})
}

func TestOnlyIfRejectsCountsDiscardedOnesToo(t *testing.T) {
	f, server := withMail(t, testsmtp.Options{})
	tell := mail(`"message": "m", "attach": "rejects", "only_if_rejects": true`)
	require.Nil(t, f.Record(loadThen(`"on_error": "discard", "max_errors": 5`, "success", tell)).Error)
	got := server.TakeOne()
	require.Empty(t, got.Attachments)
	require.Contains(t, got.Text, "Rejects attached: 0 of 2.")

	f.Write("in.csv", "id\n1\n")
	require.Contains(t, f.Record(loadThen(`"max_errors": 5`, "success", tell)).Log, "sent nothing, since no row was rejected")
	require.Empty(t, server.Take())
}

func TestRejectsPastTheLimitAreLeftOutAndTheMailSaysSo(t *testing.T) {
	withAndWithoutProject(t, func(t *testing.T, f *scripttest.Folder, server *testsmtp.Server) {
		f.Write("in.csv", "id\n1\n"+strings.Repeat(strings.Repeat("x", 600_000)+"\n", 6))
		require.Nil(t, f.Record(loadThen(`"max_errors": -1`, "success", mail(`"message": "m", "attach": "rejects"`))).Error)

		got := server.TakeOne()
		require.Contains(t, got.Text, "Rejects attached: 4 of 6. An attachment has at most 20,000 rows and 5.0 MB")
		require.Equal(t, 5, strings.Count(got.Attachments["rejects.csv"], "\n"))
		require.True(t, strings.HasSuffix(got.Attachments["rejects.csv"], "x\n"), "only whole rows")
	})
}

func TestAMailThatIsTooLargeForItsServerGoesWithoutAttachments(t *testing.T) {
	f, announcing := withMail(t, testsmtp.Options{MaxBytes: 1500})
	refusing := testsmtp.Start(t, testsmtp.Options{})
	refusing.FailNext(testsmtp.RefuseSize)
	for _, server := range []*testsmtp.Server{announcing, refusing} {
		f.Connections["tell"] = server.URL()
		require.Nil(t, f.Record(loadThen(`"max_errors": 5`, "success", mail(`"message": "m", "attach": "receipt"`))).Error)
		got := server.TakeOne()
		require.Empty(t, got.Attachments)
		require.Contains(t, got.Text, "m\n\nNothing is attached, since")
	}
}

func TestNoSecretIsSent(t *testing.T) {
	const token, password = `to"k&n<1234>`, "mail-pa55word"
	f, server := withMail(t, testsmtp.Options{User: "ann", Password: password})
	f.Variables["token"] = token
	f.Write("in.csv", "id\n1\n"+password+"\n"+`"to""k&n<1234>"`+"\n")
	tell := mail(`"subject": "s ${token}", "message": "m ${token} ` + password + `", "attach": ["rejects", "receipt"]`)
	result := f.WithProject().Record(scriptOf(`"variables": [{"name": "token"}]`, []string{read, load(`"max_errors": 5`), tell},
		"read > load", "load.success > tell"))
	require.Nil(t, result.Error)

	got := server.TakeOne()
	require.Equal(t, "s ******", got.Subject)
	require.Equal(t, "m ****** ******", got.Text)
	require.Len(t, got.Attachments, 2)
	for name, content := range got.Attachments {
		require.Contains(t, content, "******", name)
		require.NotRegexp(t, "1234&|1234>|pa55word", content, name)
	}
}

func TestTheSenderCanBeWrittenInTheURLAsItIs(t *testing.T) {
	f, server := withMail(t, testsmtp.Options{})
	f.Connections["tell"] += "?from=loads@example.com"
	f.MustRun(alone(mail(`"message": "m"`)))
	require.Equal(t, "loads@example.com", server.TakeOne().From)
}

func TestAVariableAddsNoRecipient(t *testing.T) {
	f, server := withMail(t, testsmtp.Options{})
	script := scriptOf(`"variables": [{"name": "v"}]`, []string{notify(`"to": ["${v}"], "message": "m"`)})
	for _, value := range []string{"ann@example.com, eve@example.com", "ann@example.com\r\nBcc: eve@example.com", "ann"} {
		f.Variables["v"] = value
		require.Contains(t, f.Record(script).Error.Message, "is not one address")
	}
	require.False(t, server.WasContacted())
}

func TestValidationFindsAFaultyAlertBeforeAnythingIsLoaded(t *testing.T) {
	f, _ := withMail(t, testsmtp.Options{})
	f.Connections["hook"] = "http://127.0.0.1:1/"
	for tell, problem := range map[string]string{
		notify(`"message": "m"`):                               "a mail needs a recipient",
		notify(`"message": "m", "to": "ann.example.com"`):      "is not one address",
		notify(`"message": "m", "to": ["${today}", "${who}"]`): "${who} is not declared",
		mail(`"attach": "rejects"`):                            "there is nothing to send",
		mail(`"message": "m", "attach": "log"`):                `"log" is not one of rejects, receipt`,

		node("tell", "notify", `"connection": "db", "message": "m"`):                        "this needs https or http or smtp or smtps",
		node("tell", "notify", `"connection": "hook", "message": "m", "attach": "rejects"`): "a webhook, which takes no attachment",
		node("tell", "notify", `"connection": "hook", "body": "{\"a\": ${today},}"`):        "is not JSON",
		node("tell", "notify", `"connection": "hook", "body": "\"\\${today}\""`):            "has a lone",
	} {
		result := f.Record(loadThen(`"max_errors": 5`, "failure", tell))
		require.NotNil(t, result.Error, tell)
		require.Contains(t, result.Error.Message, problem)
		require.Zero(t, result.Read)
	}
}

func TestARehearsalAndADesignSendNothing(t *testing.T) {
	f, server := withMail(t, testsmtp.Options{})
	script := loadThen(`"max_errors": 5`, "success", mail(`"subject": "s", "message": "${load.insert_count} loaded", "attach": "rejects"`))
	result := f.Rehearse(script)
	require.Nil(t, result.Error)
	require.Contains(t, result.Log, `tell: would send a mail to ann@example.com, with the rejects, under the subject "s": "1 loaded"`)
	require.Empty(t, f.Engine().Describe(t.Context(), f.Parse(script), true).Problems)
	require.False(t, server.WasContacted())
}

func TestOnlyAMailThatNobodyGotIsTriedAgain(t *testing.T) {
	f, server := withMail(t, testsmtp.Options{Unknown: []string{"gone@example.com"}})
	script := scriptOf(`"retries": 1`, []string{mail(`"message": "m"`)})
	for _, fault := range []testsmtp.Fault{testsmtp.CutAtRecipient, testsmtp.Defer} {
		server.FailNext(fault)
		require.Nil(t, f.Record(script).Error)
		server.TakeOne()
	}

	server.FailNext(testsmtp.CutBeforeReply)
	require.Equal(t, "message_unconfirmed", f.Record(script).FailureType())
	server.TakeOne()

	require.Equal(t, "message_refused", f.Record(strings.Replace(script, "ann@", "gone@example.com, ann@", 1)).FailureType())
	server.TakeOne()
}

func TestResumeAttachesTheRejectsOfEarlierAttempts(t *testing.T) {
	f, server := withMail(t, testsmtp.Options{})
	tell := mail(`"message": "m", "attach": ["rejects", "receipt"], "only_if_rejects": true`)
	first := f.WithProject().Record(scriptOf("", []string{read, load(`"max_errors": 5`), sql("late", "delete from later"), tell},
		"read > load", "load.success > late", "late.success > tell"))
	require.NotNil(t, first.Error)

	f.Exec("create table later (n)")
	require.Nil(t, f.Resume(first, jobs.Resumption{}).Error)
	got := server.TakeOne()
	require.Equal(t, twoRejects, got.Attachments["rejects.csv"])
	require.Contains(t, got.Attachments["receipt.html"], "3 read = 1 loaded + 2 rejected")
}

func TestResumeSendsAgainOnlyForANewFailure(t *testing.T) {
	nodes := []string{sql("early", "select 1"), sql("late", "delete from later"), mail(`"message": "m"`)}
	for name, c := range map[string]struct {
		script string
		mails  int
	}{
		"before the failure":   {scriptOf("", nodes, "early.success > tell", "tell.success > late"), 1},
		"in one transaction":   {scriptOf(`"transaction": "script"`, nodes, "early.success > tell", "tell.success > late"), 1},
		"on an always link":    {scriptOf("", nodes, "late.always > tell"), 1},
		"on each of two fails": {scriptOf("", nodes, "late.failure > tell"), 2},
	} {
		f, server := withMail(t, testsmtp.Options{})
		first := f.WithProject().Record(c.script)
		require.NotNil(t, f.Resume(first, jobs.Resumption{}).Error, name)
		f.Exec("create table later (n)")
		require.Nil(t, f.Resume(first, jobs.Resumption{}).Error, name)
		require.Len(t, server.Take(), c.mails, name)
	}
}
