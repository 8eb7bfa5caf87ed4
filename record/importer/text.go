package importer

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/reenact/reenact/transcript"
)

const byteOrderMark = "\ufeff"

var errTooLarge = errors.New("it is over the limit of 1 GiB for a file; split it")

// decodeText returns a file's text as UTF-8, however it was saved.
func decodeText(data []byte) (string, error) {
	data, err := unpack(data, transcript.MaxSize)
	if err != nil {
		return "", err
	}
	if bytes.Contains(data[:min(len(data), 64)], []byte("\xb2reenact-transcript")) {
		return "", fmt.Errorf("%w: it is a transcript already", ErrUnknownFormat)
	}
	if len(data) >= 2 {
		// Every format starts with an ASCII character, so a zero byte gives UTF-16 away too.
		switch start := string(data[:2]); {
		case start == "\xff\xfe" || data[0] != 0 && data[1] == 0:
			data, err = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
		case start == "\xfe\xff" || data[0] == 0 && data[1] != 0:
			data, err = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
		}
	}
	text := strings.TrimPrefix(string(data), byteOrderMark)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text, err
}

// unpack undoes gzip, zstd or zlib, and returns other data as it is. It goes by the
// bytes, since recorders often keep a Content-Encoding header that is no longer true.
func unpack(data []byte, limit int64) ([]byte, error) {
	var r io.Reader
	var err error
	switch packed := bytes.NewReader(data); {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(packed)
	case bytes.HasPrefix(data, []byte("\x78\x9c")), bytes.HasPrefix(data, []byte("\x78\xda")), bytes.HasPrefix(data, []byte("\x78\x01")):
		r, err = zlib.NewReader(packed)
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		var d *zstd.Decoder
		if d, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(transcript.MaxEventSize)); err == nil {
			defer d.Close()
			r = d
		}
	default:
		return data, nil
	}
	if err == nil {
		data, err = readAtMost(r, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("decompressing: %w", err)
	}
	return data, nil
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is over the limit of %d MiB", limit>>20)
	}
	return data, err
}
