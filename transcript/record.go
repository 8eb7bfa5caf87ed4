package transcript

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Every record opens the same way: a map16, the key "size", and a uint32. So the
// stream is plain msgpack maps, yet a reader has each length before it decodes.
const (
	sizeKey    = "\xa4size\xce"
	prefixSize = 3 + len(sizeKey) + 4
)

// marshalRecord encodes v, a struct of at most 15 fields in use, as a record.
func marshalRecord[R headerRecord | eventRecord | trailerRecord](v *R) ([]byte, error) {
	// The encoder's own one-byte map header lands on the last byte of the prefix.
	buf := bytes.NewBuffer(make([]byte, prefixSize-1, 512))
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(buf)
	enc.SetSortMapKeys(true)
	enc.UseCompactInts(true)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	record := buf.Bytes()
	if len(record) > MaxEventSize {
		return nil, errEventSize
	}
	mapHeader := record[prefixSize-1]
	if !msgpcode.IsFixedMap(mapHeader) {
		return nil, errors.New("a record has too many keys")
	}
	record[0], record[1], record[2] = msgpcode.Map16, 0, mapHeader&msgpcode.FixedMapMask+1
	copy(record[3:], sizeKey)
	binary.BigEndian.PutUint32(record[prefixSize-4:], uint32(len(record)))
	return record, nil
}

// recordSize reads a record's length from its first prefixSize bytes.
func recordSize(prefix []byte) (int, error) {
	if len(prefix) < prefixSize || prefix[0] != msgpcode.Map16 || string(prefix[3:prefixSize-4]) != sizeKey {
		return 0, damaged("a record does not start with its size")
	}
	size := binary.BigEndian.Uint32(prefix[prefixSize-4:])
	if size > MaxEventSize {
		return 0, errEventSize
	}
	if int(size) < prefixSize {
		return 0, damaged("a record claims to be %d bytes long", size)
	}
	return int(size), nil
}

// readRecord reads the next record into buf. It returns [io.EOF] between
// records and [io.ErrUnexpectedEOF] inside one.
func readRecord(r io.Reader, buf []byte) ([]byte, error) {
	buf = slices.Grow(buf[:0], prefixSize)[:prefixSize]
	if _, err := io.ReadFull(r, buf); err != nil {
		return buf, err
	}
	size, err := recordSize(buf)
	if err != nil {
		return buf, err
	}
	// Grow as bytes arrive, so that a claimed size alone allocates nothing.
	for len(buf) < size {
		have := len(buf)
		step := min(size-have, max(have, 1<<20))
		buf = slices.Grow(buf, step)[:have+step]
		if _, err := io.ReadFull(r, buf[have:]); err == io.EOF {
			return buf, io.ErrUnexpectedEOF
		} else if err != nil {
			return buf, err
		}
	}
	return buf, nil
}

// unmarshalRecord decodes a record that [measure] has accepted.
func unmarshalRecord[R envelope | headerRecord | eventRecord | trailerRecord](record []byte, into *R) error {
	if err := msgpack.Unmarshal(record, into); err != nil {
		return damaged("%w", err)
	}
	return nil
}

// unmarshalUntrusted decodes a record that came from elsewhere than [readRecord].
func unmarshalUntrusted[R envelope | headerRecord | eventRecord](record []byte, into *R) error {
	size, err := recordSize(record)
	if err != nil {
		return err
	}
	if size != len(record) {
		return damaged("a record of %d bytes claims to have %d", len(record), size)
	}
	if _, err := measure(record, nil); err != nil {
		return err
	}
	return unmarshalRecord(record, into)
}
