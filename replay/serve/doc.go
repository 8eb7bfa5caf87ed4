// Package serve plays a recorded model to a real agent, and judges the agent by what got out.
//
// [Model] is the recorded model alone.
package serve
