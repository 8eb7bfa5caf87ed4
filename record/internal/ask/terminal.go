package ask

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/reenact/reenact/transcript"
)

// terminalTurn lets one question at a time use the process's terminal.
var terminalTurn = make(chan struct{}, 1)

// HasTerminal reports whether a person can be asked at the terminal. They cannot
// while a full-screen program, such as a coding agent, is reading the keys.
func HasTerminal() bool {
	t, ok := openTerminal()
	if ok {
		t.close()
	}
	return ok
}

// Terminal asks at the controlling terminal, which leaves the standard streams to the agent.
func Terminal(ctx context.Context, q Question) transcript.Answer {
	select {
	case terminalTurn <- struct{}{}:
		defer func() { <-terminalTurn }()
	case <-ctx.Done():
		return transcript.Refused
	}
	t, ok := openTerminal()
	if !ok {
		return transcript.Refused
	}
	defer t.close()
	// Keys typed before the question appeared are no answer to it.
	t.discardInput()
	return prompt(q, t.out, func() (string, error) { return t.readLine(ctx) })
}

func prompt(q Question, out io.Writer, readLine func() (string, error)) transcript.Answer {
	choices := "[y]es, [a]lways in this run, [N]o"
	if q.Decision.EveryTime {
		choices = "[y]es, [N]o"
	}
	fmt.Fprintf(out, "\nreenact: %s", q.Text())
	for {
		// Long arguments can scroll the start away, so this line names the tool again.
		fmt.Fprintf(out, "Run %.80s (%d bytes of arguments)? %s: ", q.Tool(), len(q.Call.Args), choices)
		line, err := readLine()
		if err != nil {
			fmt.Fprintln(out, "no answer, so it was refused")
			return transcript.Refused
		}
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "y", "yes":
			return transcript.Approved
		case "", "n", "no":
			return transcript.Refused
		case "a", "always":
			if !q.Decision.EveryTime {
				return transcript.Always
			}
		}
	}
}
