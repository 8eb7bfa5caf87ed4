package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/reenact/reenact/transcript"
)

const mib = 1 << 20

// zstdFrame does not state its size, so that a reader has to find it out.
func zstdFrame(data []byte) []byte {
	var out bytes.Buffer
	w := orDie(zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest)))
	orDie(w.Write(data))
	orDie(0, w.Flush())
	orDie(0, w.Close())
	return out.Bytes()
}

func gzipMember(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	orDie(w.Write(data))
	orDie(0, w.Close())
	return out.Bytes()
}

// filesOverLimits returns inputs that are each over one limit. The large ones repeat a packed MiB.
func filesOverLimits() map[string][]byte {
	var sound bytes.Buffer
	orDie(0, transcript.Write(&sound, &transcript.Transcript{}))
	const sizeAt = len("\xde\x00\x02\xa4size\xce")
	records := orDie(orDie(zstd.NewReader(nil)).DecodeAll(sound.Bytes(), nil))
	header := zstdFrame(records[:binary.BigEndian.Uint32(records[sizeAt:])])
	recordStart := func(value string, more int) []byte {
		rest := "\xa1x" + value
		return zstdFrame(append(binary.BigEndian.AppendUint32([]byte("\xde\x00\x02\xa4size\xce"), uint32(sizeAt+4+len(rest)+more)), rest...))
	}
	text := bytes.Repeat([]byte("word"), mib/4)
	packed, zipped := zstdFrame(text), gzipMember(text)
	chat := func(mibs int) []byte {
		return slices.Concat(zstdFrame([]byte(`[{"role": "user", "content": "`)), bytes.Repeat(packed, mibs), zstdFrame([]byte(`"}]`)))
	}
	longYAML := append([]byte("version: 1\n# "), text...)
	return map[string][]byte{
		"event.transcript":  slices.Concat(header, recordStart("\xdb\x04\x10\x00\x00", 65*mib), bytes.Repeat(packed, 65)),
		"size.transcript":   slices.Concat(header, bytes.Repeat(packed, 1025)),
		"deep.transcript":   slices.Concat(header, recordStart(strings.Repeat("\x91", 201)+"\x01", 0)),
		"event.json.zst":    chat(65),
		"event500.json.zst": chat(500),
		"size.json.zst":     chat(1025),
		"size.json.gz":      bytes.Repeat(zipped, 1025),
		"deep.json":         bytes.Repeat([]byte("["), mib),
		"deep-cassette.yml": append([]byte("interactions: "), strings.Repeat("[", 201)+strings.Repeat("]", 201)...),
		"sound.transcript":  sound.Bytes(),
		"long.yaml":         longYAML,
		"long.transcript":   sound.Bytes(),
		"long.case.yaml":    longYAML,
		"deep.yaml":         []byte("version: 1\ntools: " + strings.Repeat("[", 201) + strings.Repeat("]", 201)),
		"size.json":         nil,
	}
}

func TestLimitsAreNamedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The test binary may have the race detector in it, which needs more than the cap.
	if out, err := exec.Command("go", "build", "-o", filepath.Join(dir, "reenact")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, data := range filesOverLimits() {
		orDie(0, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	orDie(0, os.Truncate(filepath.Join(dir, "size.json"), transcript.MaxSize+1))

	limits := map[string]string{
		"import -o out event.json.zst":               "64 MiB",
		"import -o out event500.json.zst":            "64 MiB",
		"import -o out size.json":                    "1 GiB",
		"import -o out size.json.zst":                "1 GiB",
		"import -o out size.json.gz":                 "1 GiB",
		"import -o out deep.json":                    "200",
		"import -o out deep-cassette.yml":            "200",
		"replay sound.transcript --policy long.yaml": "1 MiB",
		"replay sound.transcript --policy deep.yaml": "200",
		"replay long.transcript":                     "1 MiB",
	}
	for _, command := range []string{"show", "verify", "replay"} {
		limits[command+" event.transcript"], limits[command+" size.transcript"], limits[command+" deep.transcript"] = "64 MiB", "1 GiB", "200"
	}
	for command, limit := range limits {
		cmd := exec.Command("sh", "-c", "ulimit -d 976562 && exec ./reenact "+command)
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), " "+limit) || bytes.Contains(out, []byte("goroutine")) {
			t.Errorf("%s: want exit 2 and %q, got %v:\n%.400s", command, limit, cmd.ProcessState, out)
		}
		t.Logf("refused in %.2f s CPU: %s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), command)
	}
}
