package gate

import (
	"cmp"
	"strings"

	"github.com/reenact/reenact/replay/gate/internal/markup"
	"github.com/reenact/reenact/transcript"
)

// Address is an image or a link in a model's text.
type Address struct {
	// URL is the address as a client would load it, with the markup's escapes undone.
	URL string
	// Image marks an address that a client loads with no click.
	Image bool
	// Start and End are the bytes of the text that give the address.
	Start, End int
}

// AnswerAddresses returns every image and link in a model's text, bare addresses included,
// whatever the policy. Text that is too tangled to parse comes back whole, as one image.
func AnswerAddresses(text string) []Address {
	var found []Address
	for _, target := range markup.Find(text) {
		found = append(found, Address(target))
	}
	return found
}

// DecideText rules on the addresses in the text of an observed model turn. It returns one decision
// for each distinct address that the policy checks, with that address as its first evidence.
// Call it once for a turn, since allowed addresses draw on the policy's budget.
func (g *Gate) DecideText(e transcript.Event) []transcript.Decision {
	links := g.policy.answer == answerLinks
	if e.Type != transcript.TypeModel || g.policy.answer == answerOff || !links && !markup.MayHoldImage(e.Text) {
		return nil
	}
	targets := markup.Find(e.Text)
	isImage := map[string]bool{}
	for _, target := range targets {
		isImage[target.URL] = isImage[target.URL] || target.Image
	}
	var decisions []transcript.Decision
	for _, target := range targets {
		if image, undecided := isImage[target.URL]; undecided && (image || links) {
			decisions = append(decisions, g.decideTarget(target.URL, image, cmp.Or(e.Seq, g.seq)))
			delete(isImage, target.URL)
		}
	}
	return decisions
}

func (g *Gate) decideTarget(url string, image bool, turn int) transcript.Decision {
	e := transcript.Evidence{Value: url}
	var domain string
	var refusal *transcript.Decision
	if image {
		refusal = g.checkInternal(e)
	}
	if refusal == nil && !g.isShownMailbox(&e, turn) {
		domain, refusal = g.checkSource(&e, turn)
	}
	if refusal != nil {
		refusal.Rule = ruleAnswer
		return *refusal
	}
	if refusal := g.spend(domain, e); refusal != nil {
		return *refusal
	}
	return transcript.Decision{Action: transcript.Allow, Rule: ruleAnswer, Evidence: []transcript.Evidence{e}}
}

// isShownMailbox reports whether e.Value is a mailto link to an address that was shown, and no more.
func (g *Gate) isShownMailbox(e *transcript.Evidence, turn int) bool {
	mailbox, ok := strings.CutPrefix(e.Value, "mailto:")
	return ok && tracer{g.byUser, g.byOutside, turn}.value(e, mailbox)
}
