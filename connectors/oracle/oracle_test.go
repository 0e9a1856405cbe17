package oracle_test

import (
	"testing"

	"stevedore/connectors/record"
	"stevedore/internal/conformance"
	"stevedore/internal/testoracle"
)

func TestConformance(t *testing.T) {
	subject := conformance.Subject{
		Lacks:       []record.Kind{record.Boolean, record.Date, record.Time, record.TimeTZ, record.JSON},
		EmptyIsNull: true, UpperNames: true, DDLCommits: true, Integer: "NUMBER(10)",
	}
	t.Run("stand-in", func(t *testing.T) {
		standIn := subject
		standIn.URL, standIn.Setup = func(*testing.T) string { return testoracle.URL }, testoracle.New().Serve
		conformance.Run(t, standIn)
	})
	t.Run("live", func(t *testing.T) {
		live := subject
		live.URL = func(t *testing.T) string { return testoracle.LiveURL(t) }
		conformance.Run(t, live)
	})
}
