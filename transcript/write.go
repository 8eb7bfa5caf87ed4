package transcript

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// A sealed file starts a new frame after this many bytes, which bounds
	// both the writer's memory and what one damaged byte can cost.
	frameSize = 4 << 20
	// Below this size, working harder saves next to nothing.
	worthPacking = 32 << 10
)

var (
	quickPacker    = packer(zstd.SpeedDefault)
	thoroughPacker = packer(zstd.SpeedBetterCompression)
)

func packer(level zstd.EncoderLevel) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		// A single segment makes every frame state its size.
		e, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithSingleSegment(true),
			zstd.WithWindowSize(frameSize), zstd.WithLowerEncoderMem(true))
		if err != nil {
			panic(err) // the options are constants
		}
		return e
	})
}

// Write writes t to w as a sealed file. Events and calls are numbered by their order.
func Write(w io.Writer, t *Transcript) error {
	var enc encoder
	pending, err := enc.header(t.Header, true)
	if err != nil {
		return err
	}
	sum := sha256.New()
	sum.Write(pending)
	for _, e := range t.Events {
		_, record, err := enc.event(e)
		if err != nil {
			return err
		}
		if len(pending)+len(record) > frameSize {
			if err := writeFrame(w, pending); err != nil {
				return err
			}
			pending = pending[:0]
		}
		sum.Write(record)
		pending = append(pending, record...)
	}
	trailer, err := marshalRecord(&trailerRecord{Type: typeTrailer, Count: len(t.Events), SHA256: sum.Sum(nil), CutShort: t.CutShort})
	if err != nil {
		return err
	}
	return writeFrame(w, append(pending, trailer...))
}

func writeFrame(w io.Writer, records []byte) error {
	pack := quickPacker
	if len(records) >= worthPacking {
		pack = thoroughPacker
	}
	_, err := w.Write(pack().EncodeAll(records, nil))
	return err
}

// WriteFile writes t to path with mode 0600, replacing any file there.
// The file appears whole or not at all.
func WriteFile(path string, t *Transcript) error {
	return replaceFile(path, t, false)
}

func replaceFile(path string, t *Transcript, durable bool) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".reenact-*.tmp")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	err = Write(f, t)
	if err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// encoder turns events into records, and refuses any that a reader would.
// After an error it is as it was before the call.
type encoder struct {
	events, calls int
	spent         budget
	stored        repeatIndex
}

func (enc *encoder) header(h Header, sealed bool) ([]byte, error) {
	record, err := marshalRecord(&headerRecord{Type: typeHeader, Magic: magic, Version: Version, Sealed: sealed, Header: h})
	if err != nil {
		return nil, err
	}
	return record, enc.admit(record, 0)
}

func (enc *encoder) event(e Event) (Event, []byte, error) {
	e = number(e, enc.events, enc.calls)
	if err := e.check(enc.calls); err != nil {
		return e, nil, err
	}
	record, saved, fresh, err := enc.marshal(e)
	if err == nil {
		err = enc.admit(record, saved)
	}
	if err != nil {
		return e, nil, fmt.Errorf("event %d: %w", e.Seq, err)
	}
	if enc.stored == nil {
		enc.stored = fresh
	} else {
		maps.Copy(enc.stored, fresh)
	}
	enc.events++
	enc.calls += len(e.Calls())
	return e, record, nil
}

func (enc *encoder) marshal(e Event) (record []byte, saved int, fresh repeatIndex, err error) {
	if len(e.Unknown) > 0 {
		return e.Unknown, 0, nil, checkUnknown(e)
	}
	if len(e.Text) > MaxEventSize {
		return nil, 0, nil, errEventSize
	}
	shrunk, saved, fresh := enc.stored.shrink(e)
	record, err = marshalRecord(&shrunk)
	return record, saved, fresh, err
}

// checkUnknown keeps a record that is copied unread from passing as something that it is not.
func checkUnknown(e Event) error {
	var env envelope
	if err := unmarshalUntrusted(e.Unknown, &env); err != nil {
		return err
	}
	if env.Type != e.Type || env.Type.known() || env.Critical {
		return fmt.Errorf("it has the type %q, but keeps the record of a %q event", e.Type, env.Type)
	}
	return nil
}

func (enc *encoder) admit(record []byte, saved int) error {
	cost, err := measure(record, nil)
	if err != nil {
		return err
	}
	cost.bytes += saved
	// Leave room for the trailer, so that what was accepted can always be sealed.
	withTrailer := enc.spent
	if err := withTrailer.charge(budget{cost.bytes + 256, cost.values + 16, cost.objects + 1}); err != nil {
		return err
	}
	return enc.spent.charge(cost)
}
