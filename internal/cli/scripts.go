package cli

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// This file has the commands that work on a script without running it.

func (p *program) validateCommand() *cobra.Command {
	var offline bool
	command := p.command("validate SCRIPT", "Check a script, and those that it calls, against their files and tables, writing nothing", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		s, setup, err := p.findScript(args[0], projectstore.Open)
		if err != nil {
			return err
		}
		e, err := p.Engine(setup)
		if err != nil {
			return err
		}
		problems := append([]engine.Problem{}, e.Describe(ctx, s, !offline).Problems...)
		if ctx.Err() != nil { // the check was cut short
			return ctx.Err()
		}
		valid := !slices.ContainsFunc(problems, func(problem engine.Problem) bool { return !problem.Warning })
		if !valid {
			p.exitCode = exitUsage
		}
		if p.asJSON {
			return p.printJSON(struct {
				Valid    bool             `json:"valid"`
				Problems []engine.Problem `json:"problems"`
			}{valid, problems})
		}
		for _, problem := range problems {
			level := "error:"
			if problem.Warning {
				level = "warning:"
			}
			fmt.Fprintln(p.out, level, printable(problem.String()))
		}
		if valid {
			fmt.Fprintln(p.out, printable(s.Name), "is valid.")
		}
		return nil
	})
	command.Flags().BoolVar(&offline, "offline", false, "connect to no database")
	p.addVariableFlags(command)
	return command
}

func (p *program) renderCommand() *cobra.Command {
	var path string
	command := p.command("render SCRIPT -o FILE.png", "Draw a script as a picture", cobra.ExactArgs(1), func(_ context.Context, args []string) error {
		if !strings.EqualFold(filepath.Ext(path), ".png") {
			return usagef("name the picture with -o FILE.png")
		}
		var picture bytes.Buffer
		s, _, err := p.findScript(args[0], projectstore.Open)
		if err == nil {
			err = p.window.Render(s.Masked(), &picture)
		}
		if err != nil {
			return err
		}
		return p.writeFile(path, picture.Bytes())
	})
	command.Flags().StringVarP(&path, "output", "o", "", "the `FILE.png` to write")
	return command
}

func (p *program) writeFile(path string, contents []byte) error {
	setup, err := p.setup("")
	if err != nil {
		return err
	}
	if err := p.WriteFile(setup, path, contents); err != nil || !p.asJSON {
		return err
	}
	return p.printJSON(map[string]string{"file": path})
}

func (p *program) exportCommand() *cobra.Command {
	var path string
	command := p.command("export SCRIPT", "Print a script as JSON", cobra.ExactArgs(1), func(_ context.Context, args []string) error {
		s, _, err := p.findScript(args[0], projectstore.Open)
		if err == nil {
			err = s.CheckStorable()
		}
		if err != nil {
			return err
		}
		s = p.WithSources(s)
		if path != "" {
			return p.writeFile(path, s.JSON())
		}
		_, err = p.out.Write(s.JSON())
		return err
	})
	command.Flags().StringVarP(&path, "output", "o", "", "write it to this `FILE` instead")
	return command
}

func (p *program) importCommand() *cobra.Command {
	var replaceSources bool
	command := p.command("import FILE.json...", "Add scripts or DataWorks jobs to the project; one with a known name becomes a new revision", cobra.MinimumNArgs(1), func(_ context.Context, paths []string) (err error) {
		// Every file is read before the project is touched, so a bad one imports nothing.
		scripts := make([]*script.Script, len(paths))
		for i, path := range paths {
			scripts[i], _, err = p.FindScript(path, ".")
			if err == nil {
				err = scripts[i].CheckStorable()
			}
			if err != nil {
				return err
			}
			for _, warning := range scripts[i].Warnings {
				fmt.Fprintf(p.log, "warning: %s\n", printable(path+": "+warning))
			}
		}
		if err := p.requireProject(projectstore.OpenOrCreate); err != nil {
			return err
		}
		if err := p.saveConnections(); err != nil {
			return err
		}
		type imported struct {
			Name     string `json:"name"`
			Revision int    `json:"revision"`
		}
		results := make([]imported, len(scripts))
		for i, s := range scripts {
			for j := 0; j < len(s.Sources) && replaceSources; j++ {
				if err := p.SaveSource(s.Sources[j]); err != nil {
					return err
				}
			}
			results[i].Name = s.Name
			results[i].Revision, err = p.SaveScript(s)
			if err != nil {
				return err
			}
			if !p.asJSON {
				fmt.Fprintf(p.out, "Imported %s as revision %d.\n", printable(s.Name), results[i].Revision)
			}
		}
		if p.asJSON {
			return p.printJSON(results)
		}
		return nil
	})
	command.Flags().BoolVar(&replaceSources, "replace-sources", false, "let the scripts' data sources replace those that other scripts use")
	return command
}
