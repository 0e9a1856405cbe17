package cli

import "stevedore/internal/engine"

// leaveOutputToRows sends the report to standard error if Write file had standard output, so that a pipe gets only the rows.
func (p *program) leaveOutputToRows(report engine.Report) {
	for _, node := range report.Nodes {
		if node.Variables["file_path"].Text == "-" {
			p.out = p.log
		}
	}
}
