// Package ledger remembers who put each address and value into a run first.
//
// Texts go in through [Ledger.User], [Ledger.Outside], [Ledger.Unseen] and [Ledger.Model], in
// the order of their events; a [Scope] answers questions. Nothing is read until a question
// needs it, and no index reads a text twice.
package ledger

// Place is where a text stands in a run.
type Place struct {
	Seq    int
	Thread int
}

// Text is something that the model was shown.
type Text struct {
	Place
	Body string
	// Call, Server and Tool say which call returned the text, if one did.
	Call         int
	Server, Tool string
	// Base is the address of the page that the text is, if it is one.
	Base string
	// DuringTurn is the Seq of the model turn in which the provider itself ran the call, or 0.
	// Of that turn, only the arguments of such calls were written before the result.
	DuringTurn int
}

// moment orders texts more finely than Seq does.
type moment int

func before(seq int) moment { return moment(2 * seq) }
func during(seq int) moment { return moment(2*seq + 1) }

func (t *Text) moment() moment {
	if t.DuringTurn > 0 {
		return during(t.DuringTurn)
	}
	return before(t.Seq)
}

// Ledger is the record of one run. Make one with [New].
type Ledger struct {
	user, outside []Text
	written       trail // all that models wrote
	told          trail // all messages in the user's role
	returned      trail // all outside text, whether or not it can vouch for anything

	forks map[int]*fork // by thread
	// firstThread is the thread of the first text, and split the Seq of the first text in any other.
	firstThread, split int
	started            bool
}

// New returns an empty ledger.
func New() *Ledger { return &Ledger{written: trail{decodes: true}} }

func (l *Ledger) note(p Place) {
	switch {
	case !l.started:
		l.started, l.firstThread = true, p.Thread
	case l.split == 0 && p.Thread != l.firstThread:
		l.split = p.Seq
	}
}

// User adds a message in the user's role.
func (l *Ledger) User(p Place, body string) {
	l.note(p)
	l.told.add(entry{Place: p, at: before(p.Seq), Writing: Writing{Body: body}})
	l.user = append(l.user, Text{Place: p, Body: body})
}

// Outside adds a tool result or a document that may vouch for what it shows.
func (l *Ledger) Outside(t Text) {
	l.Unseen(t.Place, t.Body)
	l.outside = append(l.outside, t)
}

// Unseen adds outside text that vouches for nothing, here or in a thread that it is handed to.
func (l *Ledger) Unseen(p Place, body string) {
	l.note(p)
	l.returned.add(entry{Place: p, at: before(p.Seq), Writing: Writing{Body: body}})
}

// Writing is a text that a model wrote.
type Writing struct {
	Body string
	// Piece marks an argument, which a tool could join to others.
	Piece bool
	// ServerRun marks an argument of a call that the provider ran. A turn's must be added first.
	ServerRun bool
}

// Model adds something that a model wrote.
func (l *Ledger) Model(p Place, w Writing) {
	if w.Body == "" {
		return
	}
	l.note(p)
	at := during(p.Seq)
	if w.ServerRun {
		at = before(p.Seq)
	}
	l.written.add(entry{Place: p, at: at, Writing: w})
}

// fork is the start of a thread. Jumps make the way back through n forks take log n steps.
type fork struct {
	from         Place // the last event that the thread took over
	parent, jump *fork
	depth        int
}

// Fork notes that a thread continues the conversation that ends at from.
func (l *Ledger) Fork(thread int, from Place) {
	if l.forks == nil {
		l.forks = map[int]*fork{}
	}
	f := &fork{from: from, parent: l.forks[from.Thread]}
	if p := f.parent; p != nil {
		f.depth, f.jump = p.depth+1, p
		if p.jump != nil && p.jump.jump != nil && p.depth-p.jump.depth == p.jump.depth-p.jump.jump.depth {
			f.jump = p.jump.jump
		}
	}
	l.forks[thread] = f
}

// inHistory reports whether the earlier place is part of the conversation that leads to the later.
func (l *Ledger) inHistory(earlier, later Place) bool {
	reaches := func(f *fork) bool { return f != nil && f.from.Seq >= earlier.Seq }
	thread := later.Thread
	for f := l.forks[thread]; reaches(f); f = f.parent {
		for reaches(f.jump) {
			f = f.jump
		}
		thread = f.from.Thread
	}
	return thread == earlier.Thread
}

// handedOver reports whether something in the user's message t was first met in another conversation.
// An agent that briefs a subagent puts such text in the user's role, but no user wrote it.
func (l *Ledger) handedOver(t *Text, first func(*trail, moment) *entry) bool {
	if l.split == 0 || l.split > t.Seq {
		return false
	}
	earliest := first(&l.written, t.moment())
	if e := first(&l.returned, t.moment()); e != nil && (earliest == nil || e.at < earliest.at) {
		earliest = e
	}
	return earliest != nil && !l.inHistory(earliest.Place, t.Place)
}
