package localstore_test

import (
	"testing"

	"stevedore/components/internal/localstore"
	"stevedore/connectors/connectortest"
)

func TestConformance(t *testing.T) { connectortest.CheckStore(t, localstore.Store{}, t.TempDir()+"/") }
