//go:build !linux && !darwin && !windows

package ask

import (
	"context"
	"errors"
	"io"
)

// On other systems no terminal is opened, and questions go to the page.
type terminal struct{ out io.Writer }

func openTerminal() (terminal, bool) { return terminal{}, false }

func (terminal) close()        {}
func (terminal) discardInput() {}

func (terminal) readLine(context.Context) (string, error) { return "", errors.ErrUnsupported }
