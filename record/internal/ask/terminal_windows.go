package ask

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

type terminal struct{ in, out *os.File }

func openTerminal() (terminal, bool) {
	in, inErr := os.OpenFile("CONIN$", os.O_RDWR, 0)
	out, outErr := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	t := terminal{in: in, out: out}
	var mode uint32
	if inErr != nil || outErr != nil || windows.GetConsoleMode(t.handle(), &mode) != nil || mode&windows.ENABLE_LINE_INPUT == 0 {
		t.close()
		return terminal{}, false
	}
	return t, true
}

func (t terminal) handle() windows.Handle { return windows.Handle(t.in.Fd()) }

func (t terminal) close() {
	t.in.Close()
	t.out.Close()
}

func (t terminal) discardInput() { _ = windows.FlushConsoleInputBuffer(t.handle()) }

func (t terminal) readLine(ctx context.Context) (string, error) {
	handle := t.handle()
	defer context.AfterFunc(ctx, func() { _ = windows.CancelIoEx(handle, nil) })()
	line := make([]byte, 4096)
	n, err := t.in.Read(line)
	return string(line[:n]), err
}
