package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
)

// writeFile makes the file's folder and writes it in one step that Ctrl-C does not cut.
// It writes in place, since the path may be a pipe or a file that CI has already opened.
func writeFile(path string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	_, stop := interruptible()
	defer stop()
	return os.WriteFile(path, content.Bytes(), 0o666)
}
