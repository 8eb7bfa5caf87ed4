// Package conformance holds the tests that compare package wire with the
// providers' own Go SDKs. They stand apart because the SDKs are slow to compile.
package conformance
