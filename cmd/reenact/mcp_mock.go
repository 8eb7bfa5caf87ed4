package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/reenact/reenact/cmd/reenact/internal/join"
	"github.com/reenact/reenact/record"
)

const mcpURLVar = "REENACT_MCP_URL"

// mock offers a replay's mocks on stdio. A server's command after -- is not run.
func (c *mcpCmd) mock(a *app) error {
	address := cmp.Or(join.Inherited(mcpURLVar), c.URL)
	if address == "" {
		return withHint(errors.New("--mock needs a replay to answer from, and "+mcpURLVar+" is not set"),
			"run the agent under `reenact replay -- CMD`, and have its MCP client pass that variable on")
	}
	if err := checkLoopbackURL(address); err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	server, _, err := record.DialMCP(ctx, address, nil)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(server, a.stdin) // either way the client has gone
		server.Close()
	}()
	context.AfterFunc(ctx, func() { server.Close() })
	_, err = io.Copy(a.stdout, server)
	return err
}

// checkLoopbackURL keeps --mock, added to a real server's --url, from calling that server.
func checkLoopbackURL(address string) error {
	if u, err := url.Parse(address); err != nil || !net.ParseIP(u.Hostname()).IsLoopback() || !strings.HasPrefix(u.Path, "/reenact/") {
		return withHint(errors.New("--mock was given an address that is not a replay's"), "use the mcp_url that `reenact serve` prints")
	}
	return nil
}
