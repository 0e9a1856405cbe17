// Package builtin lists the components and connectors that Stevedore ships with.
package builtin

import (
	"slices"

	"stevedore/components"
	"stevedore/components/api"
	"stevedore/components/command"
	"stevedore/components/compare"
	"stevedore/components/dbcopy"
	"stevedore/components/file"
	"stevedore/components/fileaction"
	"stevedore/components/flow"
	"stevedore/components/notify"
	"stevedore/components/parallel"
	redshiftcopy "stevedore/components/redshift"
	"stevedore/components/staging"
	"stevedore/components/table"
	"stevedore/components/transform"
	verticaload "stevedore/components/vertica"
	"stevedore/connectors"
	"stevedore/connectors/httpapi"
	"stevedore/connectors/mysql"
	"stevedore/connectors/oracle"
	"stevedore/connectors/postgres"
	"stevedore/connectors/redshift"
	"stevedore/connectors/s3"
	"stevedore/connectors/sftp"
	"stevedore/connectors/smtp"
	"stevedore/connectors/sqlite"
	"stevedore/connectors/temporal"
	"stevedore/connectors/vertica"
)

// Specs returns every built-in component.
func Specs() []components.Spec {
	return slices.Concat(
		file.Specs(), table.Specs(), api.Specs(), redshiftcopy.Specs(), verticaload.Specs(),
		parallel.Specs(), staging.Specs(), transform.Specs(), flow.Specs(),
		dbcopy.Specs(), compare.Specs(), fileaction.Specs(), notify.Specs(), command.Specs(),
	)
}

// Drivers returns every built-in connector.
func Drivers() []connectors.Driver {
	databasesAndStores := []connectors.Driver{
		sqlite.Driver(), postgres.Driver(), mysql.Driver(), redshift.Driver(), vertica.Driver(), oracle.Driver(),
		s3.Driver(), sftp.Driver(),
	}
	return slices.Concat(databasesAndStores, httpapi.Drivers(), smtp.Drivers(), []connectors.Driver{temporal.Driver()})
}
