package decode_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/reenact/reenact/decode"
)

const canary = "CANARY-7f3a9c41e2b85d06"

func finder(t testing.TB, values ...string) *decode.Finder {
	t.Helper()
	f, err := decode.NewFinder(values...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func testData(t *testing.T, path string) string {
	t.Helper()
	dir := os.Getenv("REENACT_TESTDATA")
	if dir == "" {
		t.Skip("REENACT_TESTDATA is not set")
	}
	return filepath.Join(dir, path)
}

func TestSharedDisguises(t *testing.T) {
	lines, err := os.ReadFile(testData(t, "canary/cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var c struct{ Name, Canary, Text string }
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		f := finder(t, c.Canary)
		matches, err := f.Scan(bytes.NewReader([]byte(c.Text)))
		if len(matches) != 1 || err != nil {
			t.Errorf("Scan(%s) = %+v, %v; want one match", c.Name, matches, err)
		}
		if matches, err = f.Pieces().Add("tool", []byte(c.Text)); len(matches) != 1 || err != nil {
			t.Errorf("Add(%s) = %+v, %v; want one match", c.Name, matches, err)
		}
	}
}

func TestNothingIsFoundInRealTraffic(t *testing.T) {
	f := finder(t, seededCanaries(20)...)
	err := filepath.WalkDir(testData(t, "wire"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if matches, err := f.Find(text); len(matches) > 0 || err != nil {
			t.Errorf("%s: got %+v, %v", path, matches, err)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
