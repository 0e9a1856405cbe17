package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/projectstore"
)

// addCompletions has the shell offer what the project holds, by the name of each command's first argument.
func (p *program) addCompletions(root *cobra.Command) {
	_ = root.MarkPersistentFlagFilename("project", "stv") // the flag exists
	for _, command := range root.Commands() {
		_, arguments, _ := strings.Cut(command.Use, " ")
		first, _, _ := strings.Cut(strings.Trim(arguments, "[]"), " ")
		command.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 1 && first == "TASK" {
				return []string{"abort", "retry", "proceed"}, cobra.ShellCompDirectiveNoFileComp
			}
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return p.offers(first), cobra.ShellCompDirectiveDefault
		}
	}
}

// offers keeps quiet about faults, which the command itself will report.
func (p *program) offers(argument string) (offers []cobra.Completion) {
	if argument == "TYPE" {
		for _, spec := range p.Components.Specs() {
			offers = append(offers, cobra.CompletionWithDesc(spec.Type, spec.Summary))
		}
	}
	if p.requireProject(projectstore.Open) != nil {
		return offers
	}
	switch argument {
	case "SCRIPT":
		offers, _ = p.Project.Scripts()
	case "RUN":
		const latest = 20
		runs, _ := p.Project.Runs("", latest)
		for _, run := range runs {
			offers = append(offers, cobra.CompletionWithDesc(strconv.FormatInt(run.ID, 10), run.Script+", "+run.Status))
		}
	case "TASK":
		tasks, _ := p.Tasks()
		for _, task := range tasks {
			offers = append(offers, cobra.CompletionWithDesc(strconv.FormatInt(task.ID, 10), task.Reason))
		}
	}
	return offers
}
