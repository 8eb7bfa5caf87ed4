package record

import "net/http"

// DecodeBody undoes the Content-Encoding that h names: gzip, deflate or zstd, up
// to 64 MiB. With an error it returns what could be decoded, and never encoded bytes.
func DecodeBody(h http.Header, body []byte) ([]byte, error) { return decodeBody(h, body) }
