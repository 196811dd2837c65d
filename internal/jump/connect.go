package jump

import (
	"context"
	"net"
)

// Connect opens a TCP connection as the worker's HTTPS calls would, for an SSH server that is no jump box.
func (d Dialer) Connect(ctx context.Context, address string) (net.Conn, error) {
	return d.connect(ctx, address)
}
