// Package gate decides which of a model's tool calls run, which wait for a person and which are refused.
//
// Read a policy with [Load], and make one [Gate] for each run with [New]. Pass every event
// to [Gate.Observe] as it happens, and each call to [Gate.Decide] before running it.
// When the decision is to ask, report what the person said with [Gate.Answer].
// [Gate.DecideText] checks the images and links in what the model says.
//
// The gate never guesses whether the model was fooled. It checks facts, such as who
// showed an address first, and uses no clock, network or chance, so the same events
// always get the same decisions. When it reaches one of its own limits, it refuses.
// The rules are described in docs/policy.md.
package gate
