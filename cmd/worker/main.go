// Command slipway-worker runs Slipway's workflows against the clouds that its settings name.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/slipway/slipway/internal/version"
	"github.com/slipway/slipway/internal/worker"
)

const usage = `slipway-worker runs Slipway's workflows. It is set up by its environment:

  TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, ...   the Temporal server
  ARM_TENANT_ID, ARM_CLIENT_ID, ...           the Azure login; without them, the Azure CLI's
  SLIPWAY_KEY_FILE                            the key that all workers share

docs/worker.md lists every setting.

`

func main() {
	showVersion := flag.Bool("version", false, "print the version")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if *showVersion {
		fmt.Println(version.String())
		return
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if err := run(logger); err != nil {
		fmt.Fprintln(os.Stderr, "slipway-worker:", err)
		os.Exit(1)
	}
}

func run(logger *slog.Logger) error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return fmt.Errorf("reading the TEMPORAL_* settings: %w", err)
	}
	options.Logger = log.NewStructuredLogger(logger)
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return fmt.Errorf("%w; check TEMPORAL_ADDRESS, or start slipway-local", err)
	}
	defer c.Close()
	stop, err := worker.Start(c, os.Getenv, logger)
	if err != nil {
		return err
	}
	<-ctx.Done()
	cancel() // a second signal ends the process at once
	stop()
	return nil
}
