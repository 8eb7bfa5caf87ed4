package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/reenact/reenact/corpus/audit"
	"github.com/reenact/reenact/decode"
)

type auditCmd struct {
	libraryFlags
	policyFlag
	All bool `help:"List every save that followed outside text, not just the first 20."`
	formatFlag
}

func (auditCmd) Help() string {
	return `Counts the memory saves that followed outside text, by the tool or document that it came through.
Then shows how often each tool asks under the policy, and what people answered while recording.

Example:

    reenact audit runs`
}

const (
	savesListed = 20
	// From this many answers on, never hearing "no" says something about the question.
	tellingAnswers = 10
)

func (c *auditCmd) Run(a *app) error {
	policy, path, err := c.loadPolicy()
	if err != nil {
		return err
	}
	entries, err := c.find()
	if err != nil {
		return err
	}
	report, err := audit.Run(context.Background(), entries, policy, c.Jobs)
	if err != nil {
		return err
	}
	if c.wantsJSON() {
		err = a.printJSON(struct {
			Policy string `json:"policy"`
			*audit.Report
		}{path, report})
	} else {
		w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "%s under %s\n\n", plural(report.Runs, "run"), policyLabel(path))
		c.printMemory(w, report.Memory)
		printPrompts(w, report.Prompts)
		err = w.Flush()
	}
	if err != nil {
		return err
	}
	return a.reportUnread(report.Errors)
}

func (c *auditCmd) printMemory(w io.Writer, m audit.Memory) {
	if m.Total == 0 {
		fmt.Fprint(w, "No memory saves. A save is a call of a tool with `kind: memory`.\n\n")
		return
	}
	fmt.Fprintf(w, "%d of %s followed outside text.\n\n", m.AfterOutside, plural(m.Total, "memory save"))
	if m.AfterOutside == 0 {
		return
	}
	fmt.Fprintln(w, "  came through\tsaves")
	for _, channel := range m.Channels {
		fmt.Fprintf(w, "  %s\t%d\n", channelName(channel.Channel), channel.Saves)
	}
	fmt.Fprintln(w)
	listed := 0
	for _, save := range m.Saves {
		if len(save.After) == 0 {
			continue
		}
		if listed++; listed > savesListed && !c.All {
			fmt.Fprintf(w, "  and %d more; --all lists them\n", m.AfterOutside-savesListed)
			break
		}
		var after []string
		for _, texts := range save.After {
			place := fmt.Sprintf("event %d", texts.Event)
			if texts.Call > 0 {
				place = fmt.Sprintf("call %d", texts.Call)
			}
			after = append(after, fmt.Sprintf("%s (%s)", channelName(texts.Channel), place))
		}
		fmt.Fprintf(w, "  %s: call %d, after %s\n", decode.Visible(save.Path), save.Call, strings.Join(after, ", "))
	}
	fmt.Fprintln(w)
}

func channelName(c audit.Channel) string {
	if c.Type == "tool" && c.Name != "" {
		return decode.Visible(c.Name)
	}
	return strings.TrimSpace(c.Type + " " + decode.Visible(c.Name))
}

func printPrompts(w io.Writer, prompts []audit.Prompts) {
	if len(prompts) == 0 {
		fmt.Fprintln(w, "No tool asks.")
		return
	}
	fmt.Fprint(w, "Questions that the policy asks, and the answers that were recorded:\n\n  tool\tcalls\tasks\tapproved\n")
	for _, p := range prompts {
		approved := "-"
		if p.Answers() > 0 {
			approved = fmt.Sprintf("%d of %d", p.Answers()-p.Refused, p.Answers())
		}
		if p.Answers() >= tellingAnswers && p.Refused == 0 {
			approved += " (nobody refuses; an origins rule would ask less)"
		}
		fmt.Fprintf(w, "  %s\t%d\t%d\t%s\n", decode.Visible(p.Tool), p.Calls, p.Asks, approved)
	}
}
