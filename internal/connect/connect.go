// Package connect dials Temporal for the CLI and the workers.
package connect

import (
	"cmp"
	"context"
	"log/slog"
	"net"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Dial connects to the server that the options name.
func Dial(ctx context.Context, options client.Options, logger *slog.Logger) (client.Client, error) {
	options.Logger = log.NewStructuredLogger(logger)
	if onThisMachine(cmp.Or(options.HostPort, client.DefaultHostPort)) {
		// With no network to spare, compression only costs time at both ends.
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	}
	return client.DialContext(ctx, options)
}

func onThisMachine(address string) bool {
	host, _, _ := net.SplitHostPort(address) // dialling reports a malformed one
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
