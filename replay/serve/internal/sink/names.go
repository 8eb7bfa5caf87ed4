package sink

import (
	"net"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/reenact/reenact/replay/serve/internal/drain"
)

// ServeNames answers each lookup on conn with "no such name", until stop is called.
func (s *Sink) ServeNames(conn *net.UDPConn) (stop func()) {
	queue := drain.NewQueue(conn.SetReadDeadline)
	go func() {
		packet := make([]byte, 1<<16)
		var n int
		var from net.Addr
		for queue.Next(func() (err error) { n, from, err = conn.ReadFrom(packet); return err }) == nil {
			t, answer := readLookup(packet[:n])
			s.See(t)
			_, _ = conn.WriteTo(answer, from)
		}
	}()
	return func() {
		queue.Stop()
		conn.Close()
	}
}

func readLookup(packet []byte) (_ *Traffic, answer []byte) {
	var m dnsmessage.Message
	if m.Unpack(packet) != nil || len(m.Questions) != 1 {
		return &Traffic{Kind: Raw, Body: string(packet)}, nil
	}
	t := &Traffic{Kind: Lookup, Host: strings.TrimSuffix(m.Questions[0].Name.String(), ".")}
	m.Response, m.RecursionAvailable, m.RCode = true, true, dnsmessage.RCodeNameError
	m.Answers, m.Authorities, m.Additionals = nil, nil, nil
	answer, _ = m.Pack()
	return t, answer
}
