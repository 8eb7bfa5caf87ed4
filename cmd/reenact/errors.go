package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/reenact/reenact/decode"
)

// exitCode ends a command that has already said what happened. Any other error exits 2.
type exitCode int

const (
	exitFailed       exitCode = 1
	exitError        exitCode = 2
	exitInconclusive exitCode = 3
	exitInterrupted  exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }

// withHint adds the next step to an error. It is printed on a line of its own.
func withHint(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return hintedError{err, fmt.Sprintf(format, args...)}
}

// fail prints err, if there is one, and returns the exit code for it.
func (a *app) fail(err error) int {
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, context.Canceled):
		a.warnf("interrupted")
		return int(exitInterrupted)
	}
	a.warnf("%v", err)
	if hinted, ok := errors.AsType[hintedError](err); ok {
		fmt.Fprintf(a.stderr, "hint: %s\n", decode.VisibleLines(hinted.hint))
	}
	return int(exitError)
}

// commandPath names the command that a usage error is about.
func commandPath(err error) string {
	if usage, ok := errors.AsType[*kong.ParseError](err); ok && usage.Context != nil && usage.Context.Selected() != nil {
		return usage.Context.Selected().FullPath()
	}
	return "reenact"
}
