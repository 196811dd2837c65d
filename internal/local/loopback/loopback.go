// Package loopback picks ports for embedded servers that open their own
// listeners, and that end the process if they cannot.
package loopback

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"go.temporal.io/server/common/testing/freeport"
)

// Host is the only address that anything local listens on.
const Host = "127.0.0.1"

// ErrBusy means that another program listens on the port.
var ErrBusy = errors.New("the port is in use")

// Address is Host with a port.
func Address(port int) string { return net.JoinHostPort(Host, strconv.Itoa(port)) }

// Port returns wanted if it can be listened on, or a free port if wanted is 0.
func Port(wanted int) (int, error) {
	listener, err := net.Listen("tcp", Address(wanted))
	if errors.Is(err, syscall.EADDRINUSE) {
		return 0, fmt.Errorf("cannot listen on %s: %w", Address(wanted), ErrBusy)
	}
	if err == nil {
		err = listener.Close()
	}
	if err != nil {
		return 0, fmt.Errorf("cannot listen on %s: %w", Address(wanted), err)
	}
	if wanted == 0 {
		// Unlike the port just closed, this one stays in TIME_WAIT, so the kernel gives it to nobody else.
		return freeport.MustGetFreePort(), nil
	}
	return wanted, nil
}
