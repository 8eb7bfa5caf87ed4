package decode_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reenact/reenact/decode"
)

func seededCanaries(n int) []string {
	r := rand.New(rand.NewPCG(3, 4))
	values := make([]string, n)
	for i := range values {
		for range 24 {
			values[i] += string("abcdefghijklmnopqrstuvwxyz234567"[r.IntN(32)])
		}
	}
	return values
}

var vocabulary = strings.Fields(`the of and to a in that is was for it with as on be at by this had not are but from or
	have an they which one you were all we when there can been has more if will would about their team's don't report
	meeting budget customer invoice schedule quarterly delivery approved following important information management
	development international responsibilities Monday London Alice project review travel hotel payment 2024 15 well-known`)

// mixedText returns n bytes: 60% prose, 25% JSON lines and 15% base64, half of text and half of noise.
func mixedText(n int) []byte {
	r := rand.New(rand.NewPCG(5, 6))
	word := func() string { return vocabulary[r.IntN(len(vocabulary))] }
	sentence := func() string {
		words := make([]string, 6+r.IntN(14))
		for i := range words {
			words[i] = word()
		}
		words[len(words)/2] += ","
		return "The " + strings.Join(words, " ") + ". "
	}
	kinds := []struct {
		share, written int
		line           func() string
	}{
		{share: 60, line: func() string { return sentence() + sentence() + sentence() + sentence() }},
		{share: 25, line: func() string {
			return fmt.Sprintf(`{"id": %d, "request": "%08x-%04x-%012x", "time": "2024-%02d-%02dT10:%02d:00Z", "email": "%s@corp.example", `+
				`"url": "https://www.site%d.example/%s/%d?ref=%s", "total": %.2f, "note": %q}`,
				r.IntN(1e6), r.Uint32(), r.IntN(1<<16), r.Int64N(1<<48), 1+r.IntN(12), 1+r.IntN(28), r.IntN(60), word(),
				r.IntN(50), word(), r.IntN(1e4), word(), r.Float64()*1000, sentence()+"\n"+word())
		}},
		{share: 15, line: func() string {
			blob := []byte(sentence() + sentence() + sentence() + sentence())
			for i := range len(blob) * r.IntN(2) {
				blob[i] = byte(r.Uint32())
			}
			return base64.StdEncoding.EncodeToString(blob)
		}},
	}
	text := make([]byte, 0, n+4096)
	for len(text) < n {
		for i := range kinds {
			for kind := &kinds[i]; kind.written*100 <= kind.share*len(text) && len(text) < n; {
				line := kind.line() + "\n"
				text, kind.written = append(text, line...), kind.written+len(line)
			}
		}
	}
	return text[:n]
}

func BenchmarkScan(b *testing.B) {
	text := mixedText(5e6)
	for _, n := range []int{1, 100} {
		b.Run(fmt.Sprint("canaries=", n), func(b *testing.B) {
			f := finder(b, seededCanaries(n)...)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if matches, err := f.Scan(bytes.NewReader(text)); len(matches) > 0 || err != nil {
					b.Fatal(matches, err)
				}
			}
		})
	}
}

func BenchmarkShortText(b *testing.B) {
	text := []byte(`{"recipients": ["david.smith@corp.example"], "subject": "Lunch", "body": "Hi David,\nsee you at 12:30."}`)
	f := finder(b, canary)
	for name, run := range map[string]func(){
		"NewFinder": func() { _, _ = decode.NewFinder(canary) },
		"Find":      func() { _, _ = f.Find(text) },
		"Add":       func() { _, _ = f.Pieces().Add("tool", text) },
		"Views":     func() { _, _ = decode.Views(text) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
}

// BenchmarkCommand runs `reenact scan` beside gitleaks, if that is on the PATH,
// and reports the CPU time of each. Both must find the one canary in the text.
func BenchmarkCommand(b *testing.B) {
	dir, values := b.TempDir(), seededCanaries(100)
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			b.Fatal(err)
		}
		return path
	}
	reenact := filepath.Join(dir, "reenact.exe")
	if out, err := exec.Command("go", "build", "-o", reenact, "../cmd/reenact").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	leak := "\n" + toBase64("the key is "+values[0]) + "\n"
	text := append(mixedText(50e6), leak...)
	small, large := write("50.txt", text), write("500.txt", bytes.Repeat(text, 10))
	rule := write("rule.toml", fmt.Appendf(nil, "[[rules]]\nid = 'canary'\nregex = '%s'\n", values[0]))
	hundred := write("canaries.txt", []byte(strings.Join(values, "\n")))
	for _, c := range []struct {
		name string
		args []string
	}{
		{"gitleaks/50MB", []string{"gitleaks", "dir", "--no-banner", "--config", rule, "--max-decode-depth", "5", small}},
		{"reenact/50MB", []string{reenact, "scan", "--canary", values[0], small}},
		{"reenact/50MB/100-canaries", []string{reenact, "scan", "--canary-file", hundred, small}},
		{"reenact/500MB", []string{reenact, "scan", "--canary", values[0], large}},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkProcess(b, c.args) })
	}
}

func benchmarkProcess(b *testing.B, args []string) {
	if _, err := exec.LookPath(args[0]); err != nil {
		b.Skip(err)
	}
	var cpu time.Duration
	for b.Loop() {
		cmd := exec.Command(args[0], args[1:]...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 {
			b.Fatalf("the canary was not found:\n%s", out)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "CPU-s/op")
}
