// Package decode finds a known value in text, however the text disguises it.
//
// Start with [NewFinder], then call [Finder.Find] on a text, [Finder.Scan] on a
// stream, or [Finder.Pieces] to follow a value that leaves a little at a time.
// [Fresh] makes a good value to look for. [Views] returns the decodings of a
// text, [Contains] searches them for any string, and [Rewrite] replaces a value
// inside its encodings.
//
// Work is bounded by the size of the input. A search that reaches the bound
// returns an error matching [ErrLimit], so a nil error with no matches always
// means that the whole text was searched.
package decode
