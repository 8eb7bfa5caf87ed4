// Package transcript holds the events of an agent's run, and the file that stores them.
//
// Start with [ReadFile] to open a transcript and range over its Events. To make one,
// call [Transcript.Append] and then [WriteFile]; to record a run as it happens, so that
// a crash loses at most the event in flight, use [Create].
//
// A file written by any release opens in every later one. Reading is bounded and
// checked: a file that was cut or changed is reported as such, and never reads back
// as a whole run with other content. The format is specified in docs/format.md.
package transcript
