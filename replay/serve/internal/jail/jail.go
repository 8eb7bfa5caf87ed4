// Package jail runs an agent where it can reach only the servers of a replay,
// and makes sure that nothing it started outlives it.
package jail

import (
	"errors"
	"io"
	"net"
	"time"
)

// ErrUnavailable means that this system cannot cut a process off from the network.
var ErrUnavailable = errors.New("cannot give the agent a network of its own")

// Config describes the program to run.
type Config struct {
	Path string
	Args []string
	Dir  string
	// Isolate asks for a network with nothing in it but the jail's listeners.
	Isolate        bool
	Stdout, Stderr io.Writer
}

// Exit is how a program ended.
type Exit struct {
	// Failure is empty for a clean end, and otherwise like "exit status 1".
	Failure string
	// Stopped means that it was killed because its context ended.
	Stopped bool
	// Leftovers means that processes which it had started had to be killed.
	Leftovers bool
	// OnlyHelpers means that all of those were running when [Jail.MarkHelpers] was called.
	OnlyHelpers bool
}

// Sockets are where the program's traffic arrives. Whoever serves them closes them.
type Sockets struct {
	Server, Proxy *net.TCPListener
	// Names receives the name lookups of an isolated program.
	Names []*net.UDPConn
}

// grace is how long a program's children, such as stdio servers, get to follow it.
const grace = 2 * time.Second

// Listen opens sockets in the caller's own network: the server's at address, and the proxy's beside it.
func Listen(address string) (s Sockets, err error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return s, err
	}
	if !at.IP.IsLoopback() {
		return s, errors.New(address + " is not a loopback address")
	}
	if s.Server, err = net.ListenTCP("tcp", at); err != nil {
		return s, err
	}
	if s.Proxy, err = net.ListenTCP("tcp", &net.TCPAddr{IP: at.IP}); err != nil {
		s.Server.Close()
	}
	return s, err
}

// Close is for sockets that were never served.
func (s Sockets) Close() {
	s.Server.Close()
	s.Proxy.Close()
	for _, conn := range s.Names {
		conn.Close()
	}
}

const anyPort = "127.0.0.1:0"
