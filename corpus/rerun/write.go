package rerun

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reenact/reenact/corpus/internal/casetext"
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
	var err error
	if c != nil {
		err = os.WriteFile(replay.CasePath(path), casetext.Format(c, nil), 0o600)
	}
	if err == nil {
		err = transcript.WriteFile(path, t)
	}
	if err != nil {
		os.Remove(replay.CasePath(path))
	}
	return err
}
