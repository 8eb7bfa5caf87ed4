package join

import (
	"errors"
	"fmt"
	"io"
	"net"
)

// Guest is the inner process's place in the outer recorder.
type Guest struct {
	// Address is where the HTTP proxy listens, if one was asked for.
	Address string

	socket, ticket string
	conn           *net.UnixConn
}

// Dial joins the recorder at a socket from [Find].
func Dial(socket string, request Request) (*Guest, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, fmt.Errorf("join the recorder: %w", err)
	}
	var r reply
	if err = writeLine(conn, request); err == nil {
		err = readLine(conn, &r)
	}
	switch {
	case r.Error == ErrNotEnforced.Error():
		err = ErrNotEnforced
	case r.Error != "":
		err = errors.New(r.Error)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("join the recorder: %w", err)
	}
	return &Guest{Address: r.Address, socket: socket, ticket: r.Ticket, conn: conn}, nil
}

// Relay sends a client's and a server's lines by way of the outer recorder, until the
// server's output ends. If the recorder goes away, so does the link between the two.
func (g *Guest) Relay(client io.ReadWriter, server io.ReadWriteCloser) error {
	second, err := Dial(g.socket, Request{Ticket: g.ticket})
	if err != nil {
		return err
	}
	defer second.Close()
	go pump(halfCloser{g.conn}, client)
	go pump(halfCloser{second.conn}, server)
	go pump(server, second.conn)
	_, err = io.Copy(client, g.conn)
	return err
}

// pump ignores errors, which the other end sees as the end of its input.
func pump(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	to.Close()
}

// Wait returns when the outer recorder ends, or the guest is closed.
func (g *Guest) Wait() { _, _ = io.Copy(io.Discard, g.conn) }

// Close leaves the recorder.
func (g *Guest) Close() error { return g.conn.Close() }
