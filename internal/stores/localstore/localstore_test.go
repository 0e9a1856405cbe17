package localstore_test

import (
	"testing"

	"stevedore/connectors/connectortest"
	"stevedore/internal/stores/localstore"
)

func TestConformance(t *testing.T) { connectortest.CheckStore(t, localstore.Store{}, t.TempDir()+"/") }
