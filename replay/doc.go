// Package replay plays a recorded run back through the gate and gives a verdict.
//
// Start with [Run]: it takes a transcript, the [Case] that says what must hold, and a
// policy. The recorded model issues each recorded call, the gate decides, and mocks
// answer from the recording. Nothing real runs, and the same input gives the same [Result].
// To judge a loop of your own by the same checks, use a [Referee].
//
// The checks never depend on the policy under test, and every attack is also replayed
// with the gate off. If it does no harm even then, the verdict is [Inconclusive].
package replay
