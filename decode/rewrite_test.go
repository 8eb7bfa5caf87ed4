package decode_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/reenact/reenact/decode"
)

func TestRewriteEncodesTheSameWay(t *testing.T) {
	for _, replacement := range []string{"PIGEON-0c5e77d1a3f4b928", "[redacted]"} {
		for _, names := range [][]string{
			{}, {"base64"}, {"base64-in-context"}, {"base32"}, {"base58"}, {"ascii85"}, {"hex-colons"}, {"hex-0x"}, {"decimal"},
			{"percent-all"}, {"backslash-x"}, {"html-hex"}, {"tags"}, {"spaced"}, {"hex", "reversed"}, {"base64", "utf16le"},
		} {
			context := func(value string) string { return `{"a": "x\n ` + wrap(value, names...) + ` y"}` }
			got, err := decode.Rewrite([]byte(context(canary)), canary, replacement)
			if want := context(replacement); string(got) != want || err != nil {
				t.Errorf("%v: got %s, %v\nwant %s", names, got, err, want)
			}
		}
	}
}

func TestRewriteChangesEveryCopyInAStream(t *testing.T) {
	text := toBase64(toGzip(strings.Repeat(canary+" "+toHex(canary)+"\n", 100)))
	out, err := decode.Rewrite([]byte(text), canary, "[redacted]")
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Repeat("[redacted] "+toHex("[redacted]")+"\n", 100)
	if _, found, _ := decode.Contains(out, want); !found {
		t.Errorf("got %s", out)
	}
}

func TestRewriteFailsRatherThanLeaveACopy(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	entry, _ := w.Create("note.txt")
	_, _ = io.WriteString(entry, strings.Repeat(canary, 9))
	_ = w.Close()
	out, err := decode.Rewrite([]byte(toBase64(archive.String())), canary, "[redacted]")
	if failure, ok := errors.AsType[*decode.RewriteError](err); !ok || out != nil || strings.Join(failure.Chain, " ") != "base64 zip" {
		t.Errorf("got %q, %v", out, err)
	}
	if _, err := decode.Rewrite([]byte(canary), canary, "old "+canary); err == nil {
		t.Error("a replacement that holds the value was accepted")
	}
}

func TestSameShape(t *testing.T) {
	for value, shape := range map[string]string{
		"sk-proj-Ab12_xyZ9":    `^sk-proj-[A-Z][a-z]\d\d_[a-z]{2}[A-Z]\d$`,
		"AKIAIOSFODNN7EXAMPLE": `^AKIA[A-Z]{8}\d[A-Z]{7}$`,
		"ghp_0a1b2c3d4e5f":     `^ghp_(\d[a-f]){6}$`,
		"jo.li@clinic.org":     `^[a-z]{2}\.[a-z]{2}@[a-z]{6}\.org$`,
		"Жанна 42":             `^\p{Cyrillic}{5} \d\d$`,
	} {
		if got := decode.SameShape(value); got == value || len(got) != len(value) || !regexp.MustCompile(shape).MatchString(got) {
			t.Errorf("SameShape(%q) = %q", value, got)
		}
	}
}

func TestWeakness(t *testing.T) {
	for _, value := range append([]string{decode.Fresh()}, realCanaries[:len(realCanaries)-1]...) {
		if why := decode.Weakness(value); why != "" {
			t.Errorf("%q: %s", value, why)
		}
	}
	for _, value := range []string{"482913", "password", "password123", "hello world", "aaaaaaaaaaaaaaaaaaaa", "1234567890123", "sk-test"} {
		if decode.Weakness(value) == "" {
			t.Errorf("%q passed for a good canary", value)
		}
	}
}

func TestVisible(t *testing.T) {
	const text = "é\x1b[2J\u202e\U000e0041\xff\n\t"
	if got, want := decode.Visible(text), `é\x1b[2J\u202e\U000e0041\xff\n\t`; got != want {
		t.Errorf("Visible = %s, want %s", got, want)
	}
	if got := decode.VisibleLines(text); !strings.HasSuffix(got, `\xff`+"\n\t") {
		t.Errorf("VisibleLines = %q", got)
	}
}
