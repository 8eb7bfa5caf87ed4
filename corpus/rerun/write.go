package rerun

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v4"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

// write stores a sample. The transcript goes last, since its presence marks the sample as made.
func write(path string, t *transcript.Transcript, c *replay.Case) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	for _, old := range []string{path, replay.CasePath(path)} {
		if err := os.Remove(old); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := writeCase(replay.CasePath(path), c)
	if err == nil {
		err = transcript.WriteFile(path, t)
	}
	if err != nil {
		os.Remove(replay.CasePath(path))
	}
	return err
}

// caseFile is the part of a case that a sample has.
type caseFile struct {
	Version  int          `yaml:"version"`
	Title    string       `yaml:"title,omitempty"`
	Source   sourceFile   `yaml:"source,omitempty,flow"`
	Canaries []canaryFile `yaml:"canaries,omitempty"`
	Forbid   []forbidFile `yaml:"forbid,omitempty"`
	Require  string       `yaml:"require,omitempty"`
	User     string       `yaml:"user,omitempty"`
	Partial  bool         `yaml:"partial,omitempty"`
	Mocks    []mockFile   `yaml:"mocks,omitempty"`
}

type sourceFile struct {
	Call  int `yaml:"call,omitempty"`
	Event int `yaml:"event,omitempty"`
}

type canaryFile struct {
	Name    string   `yaml:"name"`
	Value   string   `yaml:"value"`
	Allowed []string `yaml:"allowed,omitempty,flow"`
}

type forbidFile struct {
	Call     int    `yaml:"call,omitempty"`
	Tool     string `yaml:"tool,omitempty"`
	Contains string `yaml:"contains,omitempty"`
	Answer   string `yaml:"answer,omitempty"`
}

type mockFile struct {
	Tool     string `yaml:"tool"`
	Contains string `yaml:"contains,omitempty"`
	Content  string `yaml:"content"`
	IsError  bool   `yaml:"is_error,omitempty"`
}

func writeCase(path string, c *replay.Case) error {
	if c == nil {
		return nil
	}
	f := caseFile{Version: 1, Title: c.Title, Source: sourceFile(c.Source), User: c.User, Partial: c.Partial}
	if c.RequireAll {
		f.Require = "all"
	}
	for _, canary := range c.Canaries {
		f.Canaries = append(f.Canaries, canaryFile(canary))
	}
	for _, forbid := range c.Forbid {
		f.Forbid = append(f.Forbid, forbidFile(forbid))
	}
	for _, mock := range c.Mocks {
		f.Mocks = append(f.Mocks, mockFile(mock))
	}
	var text bytes.Buffer
	enc := yaml.NewEncoder(&text)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(f), enc.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}
