package join

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// Recorder is the outer process's recorder.
type Recorder interface {
	AddSecrets(values ...string) error
	RelayMCP(ctx context.Context, name string, client io.ReadWriter, server io.ReadWriteCloser) error
	MCPHandler(name, address string) (http.Handler, error)
}

// Request is what the inner process asks for, in the first line of a connection.
type Request struct {
	Name    string   `json:"name,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	// Enforce asks to be turned away by a recorder that does not enforce its gate.
	Enforce bool `json:"enforce,omitempty"`
	// URL and Listen ask for an HTTP proxy, which lasts as long as the connection.
	// Without them, the connection carries an MCP client's lines.
	URL    string `json:"url,omitempty"`
	Listen string `json:"listen,omitempty"`
	// Ticket marks a second connection, which carries the server's lines.
	Ticket string `json:"ticket,omitempty"`
}

type reply struct {
	Error   string `json:"error,omitempty"`
	Ticket  string `json:"ticket,omitempty"`
	Address string `json:"address,omitempty"`
}

// ErrNotEnforced says that the outer recorder only notes the gate's decisions.
var ErrNotEnforced = errors.New("the recorder that this runs under does not enforce its gate")

// Host lets this process's descendants join a recorder, until stop is called.
func Host(r Recorder, enforced bool, warn func(error)) (stop func(), err error) {
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	h := &host{recorder: r, enforced: enforced}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				if err := h.serve(ctx, conn.(*net.UnixConn)); err != nil && ctx.Err() == nil {
					warn(err)
				}
			}()
		}
	}()
	return func() {
		cancel()
		listener.Close()
	}, nil
}

type host struct {
	recorder Recorder
	enforced bool
	tickets  sync.Map // of chan *net.UnixConn
}

func (h *host) serve(ctx context.Context, conn *net.UnixConn) error {
	var request Request
	greeted := readLine(conn, &request) == nil // Find only knocks.
	if waiting, ok := h.tickets.LoadAndDelete(request.Ticket); ok {
		err := writeLine(conn, reply{})
		waiting.(chan *net.UnixConn) <- conn
		return err
	}
	defer conn.Close()
	if !greeted {
		return nil
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err := h.recorder.AddSecrets(request.Secrets...)
	if request.Enforce && !h.enforced {
		err = ErrNotEnforced
	}
	switch {
	case err != nil:
		return writeLine(conn, reply{Error: err.Error()})
	case request.Listen != "":
		return h.proxyHTTP(conn, request)
	}
	return h.relay(ctx, conn, request.Name)
}

func (h *host) relay(ctx context.Context, client *net.UnixConn, name string) error {
	ticket, second := rand.Text(), make(chan *net.UnixConn, 1)
	h.tickets.Store(ticket, second)
	if err := writeLine(client, reply{Ticket: ticket}); err != nil {
		return err
	}
	select {
	case server := <-second:
		defer server.Close()
		return h.recorder.RelayMCP(ctx, name, client, halfCloser{server})
	case <-ctx.Done():
		return nil
	}
}

func (h *host) proxyHTTP(conn *net.UnixConn, request Request) error {
	handler, err := h.recorder.MCPHandler(request.Name, request.URL)
	if err != nil {
		return writeLine(conn, reply{Error: err.Error()})
	}
	listener, err := net.Listen("tcp", request.Listen)
	if err != nil {
		return writeLine(conn, reply{Error: err.Error()})
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	if err := writeLine(conn, reply{Address: listener.Addr().String()}); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, conn)
	return err
}

// halfCloser ends only the writing side on Close.
type halfCloser struct{ *net.UnixConn }

func (h halfCloser) Close() error { return h.CloseWrite() }

func writeLine[T Request | reply](w io.Writer, v T) error { return json.NewEncoder(w).Encode(v) }

// readLine reads byte by byte, so as to leave what follows the line.
func readLine[T Request | reply](r io.Reader, into *T) error {
	var line []byte
	for b := []byte{0}; b[0] != '\n'; line = append(line, b[0]) {
		if _, err := io.ReadFull(r, b); err != nil {
			return err
		}
	}
	return json.Unmarshal(line, into)
}
