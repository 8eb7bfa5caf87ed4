// Package conformance has only tests: those that put real captures and the
// providers' SDKs, which are slow to compile, to the recorded model.
package conformance
