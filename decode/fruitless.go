package decode

import (
	"crypto/sha256"
	"sync"
)

// fruitless remembers the joined texts that were searched to the end and held nothing. Those searches are
// most of the cost of following pieces, and a replay's controls send the same texts again and again.
var fruitless = searchSet{keys: map[searchKey]struct{}{}}

// A searchKey holds the digests of the values that were sought and of the text.
type searchKey struct{ values, text [sha256.Size]byte }

type searchSet struct {
	mu   sync.Mutex
	keys map[searchKey]struct{}
}

func (s *searchSet) has(key searchKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.keys[key]
	return ok
}

func (s *searchSet) add(key searchKey) {
	const maxKeys = 100_000 // under 10 MB
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.keys) >= maxKeys {
		clear(s.keys)
	}
	s.keys[key] = struct{}{}
}
