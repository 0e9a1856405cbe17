package designer

import (
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

const (
	emptyCopy  = `"name": "Copy in", "nodes": [{"id": "copy", "type": "redshift.copy", "name": "Fetch"}]`
	copyPrefix = "COPY t FROM 's3://b/k' CREDENTIALS 'aws_access_key_id=AKIA;"
)

func TestATypedKeyIsReplacedOnSavingAndNoWorkIsLost(t *testing.T) {
	f := open(t, emptyCopy, loadOrders)
	f.Click("Load", "Store")
	f.Fill("Table", "kept")
	f.Click("Copy in", "Fetch")
	f.Fill("COPY command", copyPrefix+"aws_secret_access_key=hunter2;token=opensesame'")
	f.Expect("holds a secret key")

	f.Click("File", "Save")
	f.Expect("Copy in is not saved yet")
	other, err := f.project.Scripts().Get("Load")
	require.NoError(t, err)
	require.JSONEq(t, `"kept"`, string(other.Node("load").Properties["table"]), "the other scripts are saved")
	f.Click("Show me")
	f.Find("Unsaved")
	require.Contains(t, string(f.script().JSON()), "hunter2")

	f.Click("File", "Quit", "Save", "Copy the key")
	require.Equal(t, "opensesame", clipboard())
	f.Click("Cancel", "File", "Save")
	f.Fill("Variable for token", "not a name")
	f.Click("Replace and save")
	f.Expect("Give each key a variable of its own")
	f.Fill("Variable for token", "MY_TOKEN")
	f.Click("Replace and save")
	f.Find("Saved")
	f.requireProperty("copy", "command", `"`+copyPrefix+`aws_secret_access_key=${env:AWS_SECRET_ACCESS_KEY};token=${env:MY_TOKEN}'"`)
	f.requireNotStored("hunter2")
	f.requireNotStored("opensesame")
}

func TestAKeyInACommentIsPointedTo(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Fill("Comment", "was SECRET_ACCESS_KEY 'hunter2'")
	f.Key(fyne.KeyEscape)
	f.Click("File", "Save")
	f.Expect("Store holds a secret key")
	f.Click("Show me")
	f.Expect("Name id: load Store")
	f.requireNotStored("hunter2")
}
