package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// Console is where a command reads and writes.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	// Interactive is true when a person can see a question on Err and answer it on In.
	Interactive          bool
	ColourOut, ColourErr bool
	// Size measures Err's window. It is nil when Err cannot be redrawn.
	Size func() (width, height int)
}

// SystemConsole describes the process's own streams.
func SystemConsole() Console {
	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	capable := os.Getenv("TERM") != "dumb"
	colour := capable && os.Getenv("NO_COLOR") == ""
	console := Console{
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr,
		Interactive: isTerminal(os.Stdin) && isTerminal(os.Stderr),
		ColourOut:   colour && isTerminal(os.Stdout),
		ColourErr:   colour && isTerminal(os.Stderr),
	}
	if capable && isTerminal(os.Stderr) {
		console.Size = func() (int, int) {
			width, height, err := term.GetSize(int(os.Stderr.Fd()))
			if err != nil || width == 0 || height == 0 {
				return 80, 24
			}
			return width, height
		}
	}
	return console
}

func (a *app) canAsk() bool { return a.console.Interactive && !a.yes }

// ask returns a person's answer in lower case, or io.EOF if there will be none.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	type reply struct {
		text string
		err  error
	}
	a.log.write(a.log.paint(bold, question) + " ")
	replies := make(chan reply, 1)
	go func() { // a read cannot be interrupted
		text, err := a.answers.ReadString('\n')
		replies <- reply{text, err}
	}()
	var got reply
	select {
	case <-ctx.Done():
		got.err = ctx.Err()
	case got = <-replies:
	}
	if got.err != nil {
		a.log.blank()
		return "", got.err
	}
	return strings.ToLower(strings.TrimSpace(got.text)), nil
}

// agrees asks a question whose default answer is no.
func (a *app) agrees(ctx context.Context, question string) bool {
	answer, err := a.ask(ctx, question+" [y/N]")
	return err == nil && slices.Contains([]string{"y", "yes"}, answer)
}
