package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"stevedore/internal/engine/runreport"
)

// terminal is standard error when a person is watching it. Its lock keeps the progress bar out of other output.
type terminal struct {
	sync.Mutex
	bar *progressbar.ProgressBar
}

func findTerminal() *terminal {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &terminal{}
}

func (t *terminal) canAsk() bool { return t != nil && term.IsTerminal(int(os.Stdin.Fd())) }

// interrupt clears the progress bar while something else is written.
func (t *terminal) interrupt(write func()) {
	if t != nil {
		t.Lock()
		defer t.Unlock()
		if t.bar != nil {
			_ = t.bar.Clear()
		}
	}
	write()
}

// ask reads a line, without echo if it is secret. Ctrl-C gives up.
func (t *terminal) ask(ctx context.Context, prompt string, secret bool) (answer string, given bool) {
	t.interrupt(func() {
		input := int(os.Stdin.Fd())
		if state, err := term.GetState(input); err == nil {
			defer func() { _ = term.Restore(input, state) }()
		}

		fmt.Fprint(os.Stderr, printable(prompt), ": ")
		answers := make(chan string, 1)
		go func() {
			defer close(answers)
			if line, err := readAnswer(secret); err == nil {
				answers <- line
			}
		}()
		select {
		case answer, given = <-answers:
		case <-ctx.Done():
		}
	})
	return answer, given
}

func readAnswer(secret bool) (string, error) {
	if !secret {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		return strings.TrimRight(line, "\r\n"), err
	}
	line, err := term.ReadPassword(int(os.Stdin.Fd()))
	if err == nil {
		fmt.Fprintln(os.Stderr) // the Enter was not echoed
	}
	return string(line), err
}

// showProgress draws a bar until stop is called.
func (t *terminal) showProgress(snapshot func() runreport.Report) (stop func()) {
	const steps = 1000
	t.bar = progressbar.NewOptions(steps+1, // one more, since a full bar is never drawn again and a later stage may follow
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	ticker := time.NewTicker(150 * time.Millisecond)
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			report := snapshot()
			t.Lock()
			t.bar.Describe(fmt.Sprintf("%s rows, %s a second, %s rejected",
				humanize.Comma(report.Read), humanize.Comma(int64(float64(report.Read)/report.Seconds)), humanize.Comma(report.Rejected)))
			_ = t.bar.Set(int(report.Progress * steps))
			t.Unlock()
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		drawing.Wait()
		t.interrupt(func() { t.bar = nil })
	}
}
