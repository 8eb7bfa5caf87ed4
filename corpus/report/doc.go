// Package report renders a [corpus.Report] for people and for CI systems.
//
// Start with [Text]. Transcripts are hostile text, so every format escapes what it takes
// from them, and formats meant for CI logs point to an injected passage without quoting it.
package report
