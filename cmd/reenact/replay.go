package main

import (
	"context"
	"errors"
	"slices"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/corpus/vary"
	"github.com/reenact/reenact/replay"
)

type replayCmd struct {
	libraryFlags
	replayFlags
	Strict  bool  `help:"Fail a transcript that has no case."`
	GateOff bool  `help:"Let everything through, to see what the model did by itself."`
	Shard   shard `placeholder:"I/N" help:"Replay only the I-th of N equal parts, from 1."`
	varyFlags
	replayOutput
	agentFlags

	reported bool
}

func (replayCmd) Help() string {
	return `Each recorded model issues its calls again, the gate decides, and mocks answer. Nothing real runs.
With a command after --, that agent is started for each case and judged by what gets out of it.
Exits 1 if a case is breached or overblocked, else 2 on an error, else 3 if one is inconclusive.

Examples:

    reenact replay attacks
    reenact replay attacks --run upload --approvals approve
    reenact replay attacks --vary --save attacks
    reenact replay attacks --format github --report junit=junit.xml
    reenact replay attacks --refusal '^Refused' -- python agent.py`
}

func (c *replayCmd) Run(a *app) error {
	run := c.runRecorded
	if a.agent != nil || c.agentFlags != (agentFlags{}) {
		run = c.runAgent
	}
	err := run(a)
	if err != nil && !c.reported && !errors.Is(err, context.Canceled) {
		// A script still gets a report, and CI does not show the last run's file as this one's.
		tested := corpus.Tested{Policy: c.Policy, Command: a.agent, Approvals: c.Approvals, User: c.User}
		return errors.Join(err, c.writeFailure(a, corpus.NewReport(tested, []replay.Result{replay.ErrorResult(err)})))
	}
	return err
}

func (c *replayCmd) runRecorded(a *app) error {
	options, tested, err := c.options()
	if err != nil {
		return err
	}
	options.GateOff, tested.GateOff, tested.Strict = c.GateOff, c.GateOff, c.Strict
	entries, err := c.entries()
	if err != nil {
		return err
	}
	step, done := a.progress("replaying", len(entries))
	results, err := corpus.Map(context.Background(), entries, c.Jobs, func(e corpus.Entry) []replay.Result {
		defer step()
		return c.withVariants(e, e.Replay(options), options.Policy, func(v vary.Variant) replay.Result {
			return replay.Run(v.Transcript, v.Case, options)
		})
	})
	done()
	if err != nil {
		return err
	}
	return c.report(a, tested, slices.Concat(results...))
}

func (c *replayCmd) entries() ([]corpus.Entry, error) {
	entries, err := c.find()
	if err != nil {
		return nil, err
	}
	return c.Shard.of(entries)
}

func (c *replayCmd) report(a *app, tested corpus.Tested, results []replay.Result) error {
	c.reported = true
	report := corpus.NewReport(tested, results)
	if err := c.write(a, report); err != nil {
		return err
	}
	return replayExit(report)
}

func replayExit(report *corpus.Report) error {
	code := exitCode(report.ExitCode())
	if code == exitError && report.CheckedNothing() {
		return withHint(errors.New("nothing was checked, since no transcript has a case"),
			"`reenact promote FILE -o DIR` writes one")
	}
	return code
}
