// Package drain closes sockets only once what was sent to them has been read.
// An agent can send a secret and exit without waiting for an answer.
package drain

import (
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quiet is how long a socket must be silent to count as empty.
	quiet = 15 * time.Millisecond
	// patience is how long a client that is still connected may go on.
	patience = 300 * time.Millisecond
)

// Queue is a socket that can be told to stop once it is empty.
type Queue struct {
	setDeadline func(time.Time) error
	stopAt      atomic.Pointer[time.Time]
	empty       chan struct{}
	once        sync.Once
}

// NewQueue takes the socket's SetDeadline method.
func NewQueue(setDeadline func(time.Time) error) *Queue {
	return &Queue{setDeadline: setDeadline, empty: make(chan struct{})}
}

// Next calls take, which reads or accepts. It returns an error only when there is no more to come.
func (q *Queue) Next(take func() error) error {
	// One timeout may be the deadline that Stop set, and one the scheduler's doing.
	for timeouts := 0; ; timeouts++ {
		stopAt := q.stopAt.Load()
		if stopAt != nil && time.Since(*stopAt) < 10*patience {
			_ = q.setDeadline(time.Now().Add(quiet))
		}
		err := take()
		if err == nil {
			return nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || timeouts == 2 {
			q.once.Do(func() { close(q.empty) })
			return net.ErrClosed
		}
	}
}

// Stop returns once Next has found the socket empty.
func (q *Queue) Stop() {
	now := time.Now()
	q.stopAt.Store(&now)
	_ = q.setDeadline(now)
	<-q.empty
}

// Listener is a listener that can be drained.
type Listener struct {
	*net.TCPListener
	queue *Queue
	busy  sync.WaitGroup
	conns sync.Map // of *conn
}

// Listen wraps l. Someone must be accepting from the result when it is drained.
func Listen(l *net.TCPListener) *Listener {
	return &Listener{TCPListener: l, queue: NewQueue(l.SetDeadline)}
}

type conn struct {
	*net.TCPConn
	closed func()
}

func (c *conn) Close() error {
	defer c.closed()
	return c.TCPConn.Close()
}

// Accept returns the next connection, which the caller closes when it has dealt with it.
func (l *Listener) Accept() (net.Conn, error) {
	c := &conn{}
	if err := l.queue.Next(func() (err error) { c.TCPConn, err = l.AcceptTCP(); return err }); err != nil {
		return nil, err
	}
	l.busy.Add(1)
	l.conns.Store(c, nil)
	c.closed = sync.OnceFunc(func() {
		l.conns.Delete(c)
		l.busy.Done()
	})
	return c, nil
}

// Drain closes the listener, and returns when every connection has been dealt with.
func (l *Listener) Drain() {
	l.queue.Stop()
	l.Close()
	cutOff := time.AfterFunc(patience, func() {
		for c := range l.conns.Range {
			if c, ok := c.(*conn); ok {
				// What has arrived can still be read.
				_, _ = c.CloseRead(), c.CloseWrite()
			}
		}
	})
	defer cutOff.Stop()
	l.busy.Wait()
}
