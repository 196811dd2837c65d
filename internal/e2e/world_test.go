package e2e

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/connect"
	"github.com/slipway/slipway/internal/profile"
	"github.com/slipway/slipway/internal/secret"
	"github.com/slipway/slipway/internal/sim"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/worker"
)

// patience bounds a test, once it has its server. It is long because the machine may be busy.
var patience = 6 * time.Minute

// world is one test's Temporal server, simulated cloud and worker. When the
// test ends, every history and log is checked for the cloud's secrets.
type world struct {
	t        *testing.T
	ctx      context.Context
	server   *server
	sim      *sim.Simulator
	temporal client.Client
	client   *api.Client
	// env is the worker's settings. A change takes effect at startWorker.
	env  map[string]string
	keys secret.Keyring
	// firstKey is what the key file holds, unless a test has changed it.
	firstKey []byte
	// rehearsing means that every request is taken for the product's, so the test must send none.
	rehearsing bool
	publicKey  string
	stopWorker func()
	injector   *faultInjector
	logs       logBuffer
	started    []api.RunRef
	// stopSigningIn ends the latest keepSigningIn.
	stopSigningIn func()
}

// newWorld starts a world whose cloud has no delays, and makes the test parallel.
func newWorld(t *testing.T) *world { return newWorldWith(t, sim.Options{}) }

func newWorldWith(t *testing.T, options sim.Options) *world {
	t.Helper()
	t.Parallel()
	return openWorld(t, options, nil)
}

// openWorld starts a world whose worker has some more settings.
func openWorld(t *testing.T, options sim.Options, settings map[string]string) *world {
	t.Helper()
	w := &world{t: t, server: borrowServer(t), stopWorker: func() {}, stopSigningIn: func() {}}
	var cancel func()
	w.ctx, cancel = context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)

	var err error
	options.Dir = t.TempDir()
	w.sim, err = sim.Start(options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.sim.Close() })

	key, err := secret.Generate()
	require.NoError(t, err)
	keys, err := secret.Parse(key)
	require.NoError(t, err)
	w.keys, w.firstKey, w.publicKey, w.env = keys, key, keys.PublicKey(), w.sim.Env()
	maps.Copy(w.env, map[string]string{
		"SLIPWAY_KEY_FILE":    w.file("worker.key", string(key)),
		"SLIPWAY_SETTLE_TIME": "1s",
		"SLIPWAY_LAG_TIME":    "2s",
		"SLIPWAY_PATIENCE":    "1m",
	})
	maps.Copy(w.env, settings)

	w.temporal, err = dial(w.server.ClientOptions(), &w.logs)
	require.NoError(t, err)
	w.client = api.NewClient(w.temporal)
	w.client.StartedBy, w.client.Patience = "e2e", patience
	w.injector = newFaultInjector(w.env["SLIPWAY_SIM_URL"])
	t.Cleanup(w.end)
	w.startWorker()
	return w
}

// end leaves the server with no open run, for the next test, and says what any was waiting for.
func (w *world) end() {
	defer w.temporal.Close()
	defer w.stopWorker()
	var cancel func()
	w.ctx, cancel = context.WithTimeout(context.Background(), patience)
	defer cancel()
	w.deleteSchedules()
	w.endBackgroundRuns()
	for _, run := range slices.Concat(w.started, w.injector.seenRuns()) {
		described, err := w.temporal.DescribeWorkflowExecution(w.ctx, run.WorkflowID, run.RunID)
		if err != nil || described.GetWorkflowExecutionInfo().GetCloseTime() != nil {
			continue
		}
		for _, pending := range described.GetPendingActivities() {
			w.t.Logf("%s was waiting: %s", pending.GetActivityId(), pending.GetLastFailure().GetMessage())
		}
		// It may just have closed.
		_ = w.temporal.TerminateWorkflow(w.ctx, run.WorkflowID, run.RunID, "the test has ended")
	}
	w.checkForLeaks()
	// Temporal retries a panic for ever, so it would otherwise show only as a hang.
	assert.Empty(w.t, panics.FindString(string(w.logs.bytes())))
}

var panics = regexp.MustCompile(`msg="(Workflow|Activity) panic.*`)

func dial(options client.Options, logs io.Writer) (client.Client, error) {
	logger := slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	options.Identity = "e2e"
	return connect.Dial(context.Background(), options, logger)
}

// startWorker replaces the worker by one with the present w.env.
func (w *world) startWorker() {
	w.t.Helper()
	w.stopWorker()
	env := maps.Clone(w.env)
	// A test of the workers' key, or of a read-only worker, gets the real activity.
	w.injector.keys.Store(nil)
	if key, _ := os.ReadFile(env["SLIPWAY_KEY_FILE"]); bytes.Equal(key, w.firstKey) && env[worker.ReadOnlySetting] != "true" {
		w.injector.keys.Store(&w.keys)
	}
	started, err := launch(w.temporal, func(key string) string { return env[key] }, w.injector)
	require.NoError(w.t, err)
	w.stopWorker = sync.OnceFunc(started.Stop)
}

func launch(c client.Client, getenv func(string) string, s *faultInjector) (sdkworker.Worker, error) {
	options := worker.Options()
	options.Interceptors, options.WorkerStopTimeout = append(options.Interceptors, s), time.Second
	w := sdkworker.New(c, api.TaskQueue, options)
	if err := worker.Register(w, getenv); err != nil {
		return nil, err
	}
	return w, w.Start()
}

// actAs restarts the worker as a new principal.
func (w *world) actAs(principal sim.Principal) sim.Credentials {
	w.t.Helper()
	credentials, err := w.sim.AddPrincipal(principal)
	require.NoError(w.t, err)
	w.signInAs(credentials)
	return credentials
}

func (w *world) signInAs(credentials sim.Credentials) {
	w.env["ARM_CLIENT_ID"], w.env["ARM_CLIENT_SECRET"] = credentials.ClientID, credentials.ClientSecret
	w.startWorker()
}

// file writes a file in a folder of its own, and returns its path.
func (w *world) file(name, content string) string {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), name)
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// profile loads one of the repository's clusters/, with --var overrides.
func (w *world) profile(name string, vars ...string) api.Spec {
	w.t.Helper()
	loaded, err := profile.Load(filepath.Join("..", "..", "clusters", name),
		profile.Options{Vars: vars, Depth: spec.Full})
	require.NoError(w.t, err)
	return loaded.Spec
}

func (w *world) seal(value string) api.Sealed {
	w.t.Helper()
	sealed, err := api.Seal(w.publicKey, []byte(value))
	require.NoError(w.t, err)
	return sealed
}

// start begins a writing workflow under its cluster's lock.
func (w *world) start(workflowType string, in api.Request) *api.Run {
	w.t.Helper()
	run, err := w.client.Start(w.ctx, workflowType, in)
	require.NoError(w.t, err)
	w.started = append(w.started, run.RunRef)
	return run
}

// succeed runs a writing workflow, which must succeed.
func (w *world) succeed(workflowType string, in api.Request) api.Result {
	w.t.Helper()
	return w.success(w.start(workflowType, in))
}

func (w *world) success(run *api.Run) api.Result {
	w.t.Helper()
	result, err := run.Result(w.ctx)
	require.NoError(w.t, err)
	return result
}

// failure waits for a run, which must fail.
func (w *world) failure(run *api.Run) *api.Error {
	w.t.Helper()
	_, err := run.Result(w.ctx)
	return w.typed(err)
}

func (w *world) typed(err error) *api.Error {
	w.t.Helper()
	failure, ok := api.AsError(err)
	require.True(w.t, ok, "want an api.Error, got %v", err)
	return failure
}

func applying(s api.Spec) api.ApplyInput {
	return api.ApplyInput{Input: api.Input{Spec: s}, Approval: api.Approval{AllowDelete: true}}
}

func (w *world) apply(s api.Spec) api.Result {
	w.t.Helper()
	return w.succeed(api.WorkflowApply, applying(s))
}

func (w *world) destroy(s api.Spec) api.Result {
	w.t.Helper()
	return w.succeed(api.WorkflowDestroy, api.DestroyInput{Input: api.Input{Spec: s}})
}

func (w *world) plan(s api.Spec) api.Plan { return w.preview(api.WorkflowApply, s) }

func (w *world) preview(workflowType string, s api.Spec) api.Plan {
	w.t.Helper()
	plan, err := w.client.Plan(w.ctx, api.PlanInput{Input: api.Input{Spec: s}, For: workflowType})
	require.NoError(w.t, err)
	return plan
}

// await polls a run's progress until it satisfies a condition.
func (w *world) await(run *api.Run, what string, reached func(api.Progress) bool) (progress api.Progress) {
	w.t.Helper()
	w.eventually(what, func() bool {
		var err error
		progress, err = run.Progress(w.ctx)
		if err == nil && !reached(progress) && progress.Phase == api.PhaseFinished {
			_, err := run.Result(w.ctx)
			require.FailNow(w.t, "the run ended before "+what, "with %v", err)
		}
		return err == nil && reached(progress)
	})
	return progress
}

func (w *world) eventually(what string, reached func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !reached(); time.Sleep(100 * time.Millisecond) {
		require.True(w.t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// stepIs is a condition for await, on the first step whose ID has a prefix.
func stepIs(prefix string, state api.StepState) func(api.Progress) bool {
	return func(p api.Progress) bool {
		return slices.ContainsFunc(p.Steps, func(s api.StepProgress) bool {
			return strings.HasPrefix(s.Step, prefix) && s.State == state
		})
	}
}

// actions maps a plan's steps to what it does with them.
func actions(changes []api.Change) map[string]api.Action {
	byStep := map[string]api.Action{}
	for _, change := range changes {
		byStep[change.Step] = change.Action
	}
	return byStep
}
