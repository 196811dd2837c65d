package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/local/envfile"
)

const pullSecret = `{"auths":{"registry.example":{"auth":"YmVuY2g6bWFyaw=="}}}`

// rig is a fresh simulator and, once serve is called, a Temporal server and a worker: each its own process.
type rig struct {
	*bench
	dir string
	// env is all that its processes see of an environment, so that none can find a real login.
	env            map[string]string
	daemons        []*exec.Cmd
	server, worker *exec.Cmd
	temporal       client.Client
	client         *api.Client
}

// with runs an experiment on a simulator of the given speed, and ends all that it started.
func (b *bench) with(ctx context.Context, name string, speed float64, experiment func(*rig) error) error {
	r := &rig{bench: b, dir: filepath.Join(b.out, name)}
	secretFile := filepath.Join(r.dir, "pull-secret.json")
	r.env = map[string]string{"HOME": r.dir, "PULL_SECRET_PATH": secretFile}
	if err := errors.Join(os.RemoveAll(r.dir), os.MkdirAll(r.dir, 0o700), os.WriteFile(secretFile, []byte(pullSecret), 0o600)); err != nil {
		return err
	}
	defer r.close()
	if _, err := r.boot(ctx, "slipway-sim", "--speed", fmt.Sprint(speed)); err != nil {
		return err
	}
	return experiment(r)
}

// withSlipway is with, and Slipway's service running.
func (b *bench) withSlipway(ctx context.Context, name string, speed float64, experiment func(*rig) error) error {
	return b.with(ctx, name, speed, func(r *rig) error {
		if err := r.serve(ctx); err != nil {
			return err
		}
		return experiment(r)
	})
}

func (r *rig) serve(ctx context.Context) (err error) {
	if r.server, err = r.boot(ctx, "slipway-local", "--no-worker", "--port", "0", "--ui-port", "0"); err != nil {
		return err
	}
	if r.temporal != nil {
		r.temporal.Close()
	}
	r.temporal, err = client.DialContext(ctx, client.Options{
		HostPort: r.env["TEMPORAL_ADDRESS"], Namespace: r.env["TEMPORAL_NAMESPACE"],
		Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	if err != nil {
		return err
	}
	r.client = api.NewClient(r.temporal)
	r.client.Patience = time.Minute
	if r.worker, err = r.start(ctx, filepath.Join(r.bin, "slipway-worker")); err != nil {
		return err
	}
	return r.client.Check(ctx)
}

// boot starts a program that writes an env file once it is ready, and takes on its settings.
func (r *rig) boot(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	dir := filepath.Join(r.dir, program)
	if err := envfile.Remove(dir); err != nil { // a killed process leaves it
		return nil, err
	}
	cmd, err := r.start(ctx, filepath.Join(r.bin, program), append(args, "--dir", dir)...)
	if err != nil {
		return nil, fmt.Errorf("%w: run `make build` first", err)
	}
	return cmd, until(ctx, program+" to start", 2*time.Minute, func() (bool, error) {
		env, err := envfile.Read(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		maps.Copy(r.env, env)
		return true, err
	})
}

// start begins a process that lives until it is killed or the rig closes.
func (r *rig) start(ctx context.Context, path string, args ...string) (*exec.Cmd, error) {
	cmd, err := r.launch(ctx, path, args...)
	if err == nil {
		r.daemons = append(r.daemons, cmd)
	}
	return cmd, err
}

// launch begins a process in a group of its own, with its output in a log.
func (r *rig) launch(ctx context.Context, path string, args ...string) (*exec.Cmd, error) {
	output, err := os.OpenFile(r.logOf(path), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }() // the process has its own copy
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	for name, value := range r.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, cmd.Start()
}

func (r *rig) logOf(path string) string { return filepath.Join(r.dir, filepath.Base(path)+".log") }

// kill sends SIGKILL to a process that the rig started, and to its children.
func kill(cmd *exec.Cmd) {
	if cmd.ProcessState == nil {
		_ = cmd.Cancel() // it may have ended by itself
		_ = cmd.Wait()
	}
}

func (r *rig) close() {
	if r.temporal != nil {
		r.temporal.Close()
	}
	for _, cmd := range r.daemons {
		kill(cmd)
	}
}

// slipway runs the CLI to its end.
func (r *rig) slipway(ctx context.Context, args ...string) (cost, error) {
	worker, server := cpuTime(r.worker.Process.Pid), cpuTime(r.server.Process.Pid)
	c, err := r.time(ctx, filepath.Join(r.bin, "slipway"), append(args, "--yes")...)
	c.worker, c.server = cpuTime(r.worker.Process.Pid)-worker, cpuTime(r.server.Process.Pid)-server
	return c, err
}

// public is the profile that every measure starts from.
func (b *bench) public() string { return filepath.Join(b.profiles, "public") }

// record is what Temporal holds of a finished run.
type record struct {
	Info          api.RunInfo
	Steps         []api.StepProgress
	Events, Bytes int64
}

// lastRun reads the latest run of the first subscription, and keeps a copy beside the logs.
func (r *rig) lastRun(ctx context.Context) (rec record, err error) {
	var runs []api.RunInfo
	err = until(ctx, "a run to be listed", time.Minute, func() (bool, error) {
		runs, err = r.client.LatestRuns(ctx, r.env["ARM_SUBSCRIPTION_ID"])
		return len(runs) > 0, err
	})
	if err != nil {
		return rec, err
	}
	run, err := r.client.AttachRun(ctx, api.RunRef{WorkflowID: runs[0].WorkflowID})
	if err != nil {
		return rec, err
	}
	progress, errProgress := run.Progress(ctx)
	info, errInfo := run.Info(ctx)
	state, errState := r.temporal.DescribeWorkflowExecution(ctx, run.WorkflowID, run.RunID)
	execution := state.GetWorkflowExecutionInfo()
	rec = record{info, progress.Steps, execution.GetHistoryLength(), execution.GetHistorySizeBytes()}
	data, errJSON := json.Marshal(rec)
	return rec, errors.Join(errProgress, errInfo, errState, errJSON, os.WriteFile(filepath.Join(r.dir, run.Workflow+".json"), data, 0o600))
}

func until(ctx context.Context, what string, limit time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(100 * time.Millisecond):
		}
	}
}
