package wire

import (
	"bytes"
	"slices"
	"sync/atomic"
)

// Sequence reads the requests that one server gets. Where a body is the last one, byte for
// byte, with messages added, it reads only those. The zero value is ready for concurrent use.
type Sequence struct {
	Items Items
	last  atomic.Pointer[bookmark]
}

// bookmark is a request that has been read, and can be read on from the end of its messages.
type bookmark struct {
	*history
	endpoint Endpoint
	// head is the body up to the bracket that closes the messages, and tail the rest.
	head, tail []byte
}

// ParseRequest gives what [Items.ParseRequest] does. The results share memory, and must not be changed.
func (s *Sequence) ParseRequest(e Endpoint, body []byte) (*Request, error) {
	// Taking the bookmark leaves a concurrent request to be read whole.
	if b := s.last.Swap(nil); b != nil && b.endpoint == e {
		if settled, ok := b.readOn(trimBOM(body)); ok {
			r := b.request()
			if settled {
				s.last.Store(b)
			}
			return r, nil
		}
	}
	h, messages, err := readHistory(e, body, &s.Items)
	if err != nil {
		return nil, err
	}
	r := h.request()
	if messages.Present() {
		body, bracket := trimBOM(body), messages.End()-1
		s.last.Store(&bookmark{h, e, bytes.Clone(body[:bracket]), bytes.Clone(body[bracket:])})
	}
	return r, nil
}

// readOn reads the messages that body adds. If it is not ok, the bookmark is spoilt.
func (b *bookmark) readOn(body []byte) (settled, ok bool) {
	rest, sameHead := bytes.CutPrefix(body, b.head)
	added, sameTail := bytes.CutSuffix(rest, b.tail)
	list, isMore := bytes.CutPrefix(added, []byte(","))
	if !sameHead || !sameTail || !isMore {
		return false, false
	}
	// No API nests its messages deeper than this, so whatever passes here is within the limit there.
	wrapped, err := b.Parse(slices.Concat([]byte("[[["), list, []byte("]]]")))
	if err != nil {
		return false, false
	}
	messages := firstItem(firstItem(wrapped))
	if !messages.Filled() || len(messages.Bytes()) != len(list)+len("[]") {
		return false, false
	}
	d, _ := b.endpoint.API.dialect() // it has read the head
	b.head = append(b.head, added...)
	return b.readMessages(d, messages), b.Err() == nil
}

func firstItem(list value) value {
	for item := range list.Items() {
		return item
	}
	return value{}
}
