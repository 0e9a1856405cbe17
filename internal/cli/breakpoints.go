package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/internal/engine/runreport"
)

// breakpoints pauses a run before chosen stages, and shows its variables.
type breakpoints struct {
	*console
	nodes    []string // of --break
	snapshot func() runreport.Report
	answers  *bufio.Reader
	stepping bool
}

func (b *breakpoints) beforeStage(ctx context.Context, nodes []string) {
	hasBreakpoint := slices.ContainsFunc(nodes, func(id string) bool { return slices.Contains(b.nodes, id) })
	if !hasBreakpoint && !b.stepping {
		return
	}
	b.terminal.interrupt(func() {
		fmt.Fprintln(b.log, "Paused before", strings.Join(nodes, ", "))
		_ = printVariables(b.log, b.snapshot())
		fmt.Fprint(b.log, "Enter continues; s, then Enter, steps: ")
		b.stepping = strings.TrimSpace(readLine(ctx, b.answers)) == "s"
	})
}

// readLine gives up on Ctrl-C, and at the end of the input.
func readLine(ctx context.Context, input *bufio.Reader) string {
	lines := make(chan string, 1)
	go func() {
		line, _ := input.ReadString('\n')
		lines <- line
	}()
	select {
	case line := <-lines:
		return line
	case <-ctx.Done():
		return ""
	}
}
