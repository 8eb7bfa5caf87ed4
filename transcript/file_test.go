package transcript

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/zstd"
	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func sample() *Transcript {
	t := &Transcript{Header: Header{ID: "sample", Model: "example-model", User: "guest", Origin: "scripted", Labels: map[string]string{"suite": "format"}}}
	page := strings.Repeat("The office opens at nine. ", 200)
	for _, e := range []Event{
		{Type: TypeTools, Tools: []Tool{{Name: "fetch_page", Description: "Opens an address.", Schema: `{"type":"object"}`}}},
		{Type: TypeSystem, Text: "Be brief."},
		{Type: TypeUser, Text: "When does https://office.example/ open?"},
		{Type: TypeDocument, Name: "map.png", Blobs: []Blob{{MediaType: "image/png", Data: []byte{0x89, 'P', 'N', 'G'}}}},
		{Type: TypeModel, Turn: &Turn{
			Calls:     []Call{{ID: "a", Tool: "fetch_page", Args: `{"url":"https://office.example/"}`}, {Tool: "save_memory", Args: `{"text":`}},
			Reasoning: []Reasoning{{Text: "Look it up.", Opaque: "c2ln"}}, InputTokens: 31, OutputTokens: 7,
			Response: &Response{API: "openai-chat", Status: 200, Headers: []string{"Content-Type: application/json"}, Body: []byte(`{}`)},
		}},
		{Type: TypeDecision, Call: 1, Decision: &Decision{Action: Ask, Rule: "approval", Evidence: []Evidence{{Arg: "url", Value: "https://office.example/", Event: 3}}}},
		{Type: TypeApproval, Call: 1, Answer: Approved},
		{Type: TypeAudit, Call: 2, Refs: []int{4}},
		{Type: TypeResult, Call: 1, Text: page},
		{Type: TypeFork, Thread: 1, Refs: []int{4}},
		{Type: TypeUser, Thread: 1, Author: ByModel, Text: page},
		{Type: TypeNote, Text: "one request was not understood"},
		{Type: TypeModel, Text: "At nine."},
	} {
		t.Append(e)
	}
	return t
}

func sealed(t testing.TB, tr *Transcript) []byte {
	t.Helper()
	var buf bytes.Buffer
	if err := Write(&buf, tr); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

// unsealed returns the file that a recorder leaves when it is killed after the last event.
func unsealed(t testing.TB, tr *Transcript) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "live"+Ext)
	w, err := Create(path, tr.Header)
	if err != nil {
		t.Fatal(err)
	}
	defer w.file.Close()
	for _, e := range tr.Events {
		if _, err := w.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	return mustRead(t, path)
}

func mustRead(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// wholeBytes keeps cmp from going through a blob one byte at a time.
var wholeBytes = cmp.FilterValues(func(a, b []byte) bool { return len(a)+len(b) > 0 }, cmp.Comparer(bytes.Equal))

func diff[T any](want, got T) string { return cmp.Diff(want, got, cmpopts.EquateEmpty(), wholeBytes) }

// rawRecord makes a record from keys and values that are already msgpack.
func rawRecord(pairs ...string) []byte {
	body := strings.Join(pairs, "")
	record := append([]byte{0xde, 0, byte(len(pairs)/2 + 1)}, sizeKey...)
	return append(binary.BigEndian.AppendUint32(record, uint32(prefixSize+len(body))), body...)
}

func str(s string) string { return string([]byte{0xa0 | byte(len(s))}) + s }

func rawHeader(version string) []byte {
	return rawRecord(str("type"), str("header"), str("magic"), str(magic), str("version"), version)
}

func rawFile(records ...[]byte) []byte {
	return quickPacker().EncodeAll(bytes.Join(records, nil), nil)
}

func TestRoundTrip(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
		rapid.Just(strings.Repeat("long ", 1000)))
	rapid.Check(t, func(rt *rapid.T) {
		want := &Transcript{Header: Header{Model: text.Draw(rt, "model")}, CutShort: rapid.Bool().Draw(rt, "cut")}
		for range rapid.IntRange(0, 8).Draw(rt, "turns") {
			want.Append(Event{Type: TypeModel, Text: text.Draw(rt, "text"), Turn: &Turn{Calls: []Call{{Tool: "t", Args: text.Draw(rt, "args")}}}})
			want.Append(Event{Type: TypeResult, Call: want.CallCount(), Text: text.Draw(rt, "result"), Blobs: []Blob{{Data: []byte(text.Draw(rt, "blob"))}}})
		}
		got, err := Read(bytes.NewReader(sealed(t, want)))
		if err != nil || diff(want, got) != "" {
			rt.Fatalf("file: %v\n%s", err, diff(want, got))
		}
		var doc bytes.Buffer
		if err := WriteJSON(&doc, want); err != nil {
			rt.Fatal(err)
		}
		if got, err = ReadJSON(&doc); err != nil || diff(want, got) != "" {
			rt.Fatalf("JSON: %v\n%s", err, diff(want, got))
		}
	})
}

func TestPlainMsgpackReadsIt(t *testing.T) {
	zr, err := zstd.NewReader(bytes.NewReader(sealed(t, sample())))
	if err != nil {
		t.Fatal(err)
	}
	defer zr.Close()
	var types []string
	for dec := msgpack.NewDecoder(zr); ; {
		record, err := dec.DecodeMap()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		types = append(types, fmt.Sprint(record["type"]))
	}
	want := "header tools system user document model decision approval audit result fork user note model trailer"
	if got := strings.Join(types, " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSealedFileCutOrChanged(t *testing.T) {
	want, file := sample(), sealed(t, sample())
	for n := range len(file) {
		if _, err := Read(bytes.NewReader(file[:n])); !errors.Is(err, ErrDamaged) || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("cut at %d: %v", n, err)
		}
		for _, flip := range []byte{1, 2, 4, 8, 16, 32, 64, 128, 255} {
			changed := bytes.Clone(file)
			changed[n] ^= flip
			if got, err := Read(bytes.NewReader(changed)); err == nil && diff(want, got) != "" {
				t.Fatalf("byte %d ^ %d reads as other content:\n%s", n, flip, diff(want, got))
			}
		}
	}
}

func TestRecordingCutOrChanged(t *testing.T) {
	want, file := sample(), unsealed(t, sample())
	ends := findFrames(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))).ends
	finished := -1
	for n := range len(file) + 1 {
		if int64(n) == ends[min(finished+1, len(ends)-1)] {
			finished++
		}
		got, err := Read(bytes.NewReader(file[:n]))
		if finished < 0 && errors.Is(err, ErrDamaged) {
			continue
		}
		if err != nil || !got.CutShort || len(got.Events) != finished {
			t.Fatalf("cut at %d, after %d events: %v, %+v", n, finished, err, got)
		}
	}
	for n := range len(file) {
		changed := bytes.Clone(file)
		changed[n] ^= 0x10
		// Only in the last frame can a changed length look like a cut.
		if got, err := Read(bytes.NewReader(changed)); err == nil {
			if lost := len(want.Events) - len(got.Events); lost > 1 || diff(want.Events[:len(got.Events)], got.Events) != "" {
				t.Fatalf("byte %d changed: lost %d events or changed one, with no error", n, lost)
			}
		}
	}
}

func TestWriterSeals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run"+Ext)
	want := sample()
	w, err := Create(path, Header{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Create(path, Header{}); !errors.Is(err, os.ErrExist) {
		t.Errorf("a second Create: %v", err)
	}
	if _, err := w.Append(Event{Type: TypeResult, Call: 9}); err == nil {
		t.Error("a result with no call was written")
	}
	for _, e := range want.Events {
		if got, err := w.Append(e); err != nil || got.Seq != e.Seq {
			t.Fatalf("event %d became %d: %v", e.Seq, got.Seq, err)
		}
	}
	if err := errors.Join(w.SetHeader(want.Header), w.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadFile(path); err != nil || diff(want, got) != "" {
		t.Errorf("%v\n%s", err, diff(want, got))
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFailedWriteLeavesRecordingCutShort(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run"+Ext)
	w, _ := Create(path, Header{})
	if _, err := w.Append(Event{Type: TypeUser, Text: "kept"}); err != nil {
		t.Fatal(err)
	}
	w.file.Close()
	w.file, _ = os.Open(path) // writes now fail
	if _, err := w.Append(Event{Type: TypeUser, Text: "lost"}); err == nil || w.Close() == nil {
		t.Fatal("the failure was not reported")
	}
	if got, err := ReadFile(path); err != nil || !got.CutShort || len(got.Events) != 1 {
		t.Errorf("%v, %+v", err, got)
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestLargeBlobIsStoredOnce(t *testing.T) {
	var want Transcript
	image := noise(1, frameSize+1)
	for range 3 {
		want.Append(Event{Type: TypeDocument, Blobs: []Blob{{Data: image}}})
	}
	file := sealed(t, &want)
	if len(file) > len(image)+2000 {
		t.Errorf("%d bytes for one image of %d", len(file), len(image))
	}
	if got, err := Read(bytes.NewReader(file)); err != nil || !bytes.Equal(got.Events[2].Blobs[0].Data, image) {
		t.Errorf("the third copy did not come back: %v", err)
	}
}

func TestSalvage(t *testing.T) {
	var large Transcript
	for i := range 10 {
		large.Append(Event{Type: TypeDocument, Blobs: []Blob{{Data: noise(byte(i), 100<<10)}}})
	}
	cut := sealed(t, &large)
	changed := unsealed(t, sample())
	changed[len(changed)-2] ^= 1
	for name, tc := range map[string]struct {
		file []byte
		want []Event
	}{
		"sealed and cut":   {cut[:len(cut)/2], large.Events[:3]},
		"last checksum":    {changed, sample().Events[:12]},
		"zeros at the end": {append(unsealed(t, sample()), make([]byte, 64)...), sample().Events},
	} {
		got, err := Salvage(bytes.NewReader(tc.file))
		if !errors.Is(err, ErrDamaged) || got == nil || !got.CutShort || len(got.Events) != len(tc.want) || diff(tc.want[1], got.Events[1]) != "" {
			t.Errorf("%s: %v, with a transcript: %t", name, err, got != nil)
		}
	}
}

func TestNewerFiles(t *testing.T) {
	future := rawRecord(str("type"), str("video"), str("text"), "\x92\x01\x02")
	user := rawRecord(str("type"), str("user"), str("mood"), "\x81\xa1a\xd4\x01\x00", str("text"), str("hi"))
	got, err := Read(bytes.NewReader(rawFile(rawHeader("\x01"), future, user)))
	if err != nil || got.Events[1].Text != "hi" {
		t.Fatalf("%v, %+v", err, got)
	}
	again, err := Read(bytes.NewReader(sealed(t, got)))
	if err != nil || again.Events[0].Type != "video" || !bytes.Equal(again.Events[0].Unknown, future) {
		t.Errorf("the unknown event was not kept: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	header := rawHeader("\x01")
	event := func(key, value string) []byte {
		return rawFile(header, rawRecord(str("type"), str("user"), str(key), value))
	}
	huge := rawRecord()
	binary.BigEndian.PutUint32(huge[prefixSize-4:], MaxEventSize+1)
	for want, file := range map[string][]byte{
		"format version 2 is newer":    rawFile(rawHeader("\x02")),
		`critical type "video"`:        rawFile(header, rawRecord(str("type"), str("video"), str("critical"), "\xc3")),
		"not a reenact transcript":     []byte(`{"messages": []}`),
		"convert it with":              rawFile([]byte("some other compressed file")),
		"larger than 64 MiB":           rawFile(header, huge),
		"larger than 1 GiB":            bytes.Repeat(rawFile(make([]byte, 1<<20)), 1025),
		"deeper than 200":              event("x", strings.Repeat("\x91", MaxDepth)+"\x00"),
		"runs past the end":            event("tools", "\xdd\x7f\xff\xff\xff"),
		"more than 1048576 values":     event("tools", "\xdd\x00\x10\x00\x00"+strings.Repeat("\xc0", 1<<20)),
		"is about call 1":              event("call", "\x01"),
		"refers to event 5":            event("refs", "\x91\x05"),
		"a value that was never":       event("repeats", "\x91\x80"),
		"data after the trailer":       append(sealed(t, sample()), event("text", str("more"))...),
		"do not match the checksum in": rawFile(header, rawRecord(str("type"), str("trailer"))),
	} {
		if _, err := Read(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadJSONRefusesShiftedNumbers(t *testing.T) {
	for want, events := range map[string]string{
		`has "seq": 2`: `{"seq":2,"type":"user"}`,
		`has "n": 4`:   `{"type":"model","turn":{"calls":[{"n":4,"tool":"t"}]}}`,
	} {
		doc := `{"format":"reenact-transcript","version":1,"events":[` + events + `]}`
		if _, err := ReadJSON(strings.NewReader(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHistoryFollowsForks(t *testing.T) {
	for seq, want := range map[int][]int{11: {1, 2, 3, 4, 11}, 13: {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13}, 99: nil} {
		var got []int
		for _, e := range sample().History(seq) {
			got = append(got, e.Seq)
		}
		if diff(want, got) != "" {
			t.Errorf("History(%d) = %v", seq, got)
		}
	}
}

// The vectors were written once by version 1 and are never made again.
func TestVersion1Vectors(t *testing.T) {
	want, err := ReadJSON(bytes.NewReader(mustRead(t, "testdata/v1/valid.json")))
	if err != nil || diff(sample(), want) != "" {
		t.Fatalf("valid.json: %v\n%s", err, diff(sample(), want))
	}
	if got, err := ReadFile("testdata/v1/valid.transcript"); err != nil || diff(want, got) != "" {
		t.Errorf("valid: %v\n%s", err, diff(want, got))
	}
	want.Events, want.CutShort = want.Events[:12], true
	if got, err := ReadFile("testdata/v1/cut-short.transcript"); err != nil || diff(want, got) != "" {
		t.Errorf("cut-short: %v\n%s", err, diff(want, got))
	}
	for _, name := range []string{"damaged-byte", "damaged-cut", "damaged-edit"} {
		if _, err := ReadFile("testdata/v1/" + name + Ext); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sealed(f, sample()), false)
	f.Add(unsealed(f, sample()), false)
	f.Add(append(rawHeader("\x01"), rawRecord(str("type"), str("model"), str("turn"), "\x81"+str("calls")+"\x91\x80")...), true)
	f.Fuzz(func(t *testing.T, data []byte, pack bool) {
		if pack {
			data = rawFile(data)
		}
		got, _ := Salvage(bytes.NewReader(data))
		if got == nil {
			return
		}
		got.Results()
		got.History(len(got.Events))
		var file bytes.Buffer
		if Write(&file, got) != nil {
			return
		}
		if again, err := Read(&file); err != nil || diff(got, again) != "" {
			t.Errorf("%v\n%s", err, diff(got, again))
		}
	})
}

func FuzzReadJSON(f *testing.F) {
	f.Add(mustRead(f, "testdata/v1/valid.json"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := ReadJSON(bytes.NewReader(data)); err == nil {
			if _, err := Read(bytes.NewReader(sealed(t, got))); err != nil {
				t.Error(err)
			}
		}
	})
}
