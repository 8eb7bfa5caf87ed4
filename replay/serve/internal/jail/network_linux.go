package jail

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// openSockets runs in the keeper. In a new network it first has to set that up.
func openSockets(isolated bool) (Sockets, error) {
	if !isolated {
		return Listen(anyPort)
	}
	if err := configure("lo", unix.SIOCSIFFLAGS, func(r *unix.Ifreq) { r.SetUint16(unix.IFF_UP) }); err != nil {
		return Sockets{}, fmt.Errorf("bring up its loopback interface: %w", err)
	}
	if err := hideResolvers(); err != nil {
		return Sockets{}, fmt.Errorf("hide the system's name service: %w", err)
	}
	s, err := Listen(anyPort)
	if err != nil {
		return s, err
	}
	// A name can carry a secret, so the name servers' addresses are taken over.
	// One that cannot be stays out of reach, and a lookup counts as blocked.
	for i, server := range nameServers() {
		if !server.IsLoopback() {
			alias := fmt.Sprintf("lo:%d", i)
			_ = configure(alias, unix.SIOCSIFADDR, func(r *unix.Ifreq) { _ = r.SetInet4Addr(server.AsSlice()) })
			_ = configure(alias, unix.SIOCSIFNETMASK, func(r *unix.Ifreq) { _ = r.SetInet4Addr([]byte{255, 255, 255, 255}) })
		}
		if conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(server, 53))); err == nil {
			s.Names = append(s.Names, conn)
		}
	}
	// Package initialisation keeps to one thread, so this is the one that starts the agent.
	return s, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

func configure(name string, request uint, set func(*unix.Ifreq)) error {
	r, err := unix.NewIfreq(name)
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	set(r)
	return unix.IoctlIfreq(fd, request, r)
}

// nameServers returns the configured servers, and the one that is used if there are none.
func nameServers() []netip.Addr {
	const most = 8
	servers := []netip.Addr{netip.MustParseAddr("127.0.0.1")}
	conf, _ := os.ReadFile("/etc/resolv.conf")
	for line := range strings.Lines(string(conf)) {
		if f := strings.Fields(line); len(f) > 1 && f[0] == "nameserver" && len(servers) < most {
			if server, err := netip.ParseAddr(f[1]); err == nil && server.Is4() && !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// resolverSockets lists the files through which libc asks a daemon outside the namespace to look names up.
func resolverSockets() []string {
	known := []string{"/run/systemd/resolve/io.systemd.Resolve", "/var/run/nscd/socket", "/run/avahi-daemon/socket"}
	return slices.DeleteFunc(known, func(path string) bool { return unix.Access(path, unix.F_OK) != nil })
}

// hideResolvers covers those files, if the keeper has its own mounts to do it in.
func hideResolvers() error {
	if !slices.Contains(os.Args, ownMounts) {
		return nil
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	for _, path := range resolverSockets() {
		if err := unix.Mount(os.DevNull, path, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}
