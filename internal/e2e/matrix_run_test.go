package e2e

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/sim"
	"github.com/slipway/slipway/internal/sim/entra"
)

// matrixRun is a prepared cloud, and the run that a case injects a fault into there.
type matrixRun struct {
	*world
	clean        rehearsal
	workflowType string
	input        api.Request
	// target is the cluster, for a case that writes its own profile.
	target api.Target
	// foreign is what Slipway did not make, and before is the inventory at the start of the run.
	foreign, before []sim.Object
	run             atomic.Pointer[api.Run]

	protected, lagging bool
	// mayRetain means that a teardown has cause to leave a container: an occupant, or no right to look inside.
	mayRetain bool
	// undoMayFail means that the fault reaches the rollback.
	undoMayFail bool
}

// emptyMatrixRun has a cloud with only a neighbour in it.
func emptyMatrixRun(w *world) *matrixRun {
	w.addNeighbour()
	return &matrixRun{world: w, foreign: w.sim.Inventory()}
}

func newMatrixRun(w *world, s scenario, clean rehearsal) *matrixRun {
	if s.foreign != nil {
		s.foreign(w)
	}
	t := emptyMatrixRun(w)
	t.clean, t.protected = clean, s.protected
	t.workflowType, t.input = s.prepare(w)
	t.admit(s.occupants...)
	t.before = w.sim.Inventory()
	if len(clean.requests) > 0 {
		w.injector.forgetRuns() // the rehearsal has checked them for leaks
	}
	return t
}

func (t *matrixRun) destroys() bool { return t.workflowType == api.WorkflowDestroy }

// startLag makes Entra's replicas trail, and keeps new resources out of Resource Manager's generic lists.
func (t *matrixRun) startLag() {
	t.lagging = true
	t.sim.SetEntraLag(entraLag)
	t.sim.HideFromIndex()
}

func (t *matrixRun) stopLag() {
	if !t.lagging {
		return
	}
	t.lagging = false
	t.sim.CatchUpIndex()
	t.sim.SetEntraLag(0)
	for _, r := range t.sim.Requests() {
		if r.Host == entra.GraphHost && isWrite(r) {
			time.Sleep(time.Until(r.Time.Add(entraLag + 300*time.Millisecond))) // the log has its arrival
		}
	}
}

func (t *matrixRun) begin(stepFaults ...*stepFault) *api.Run {
	t.injector.plan(stepFaults...)
	t.run.Store(t.start(t.workflowType, t.input))
	return t.run.Load()
}

func (t *matrixRun) cancel() {
	for t.run.Load() == nil && t.ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	assert.NoError(t.t, t.run.Load().Cancel(t.ctx))
}

// outcome waits for a run, ends every fault, and checks what must hold however it ended.
func (t *matrixRun) outcome(run *api.Run) (api.Result, error) {
	result, err := run.Result(t.ctx)
	t.injector.plan()
	t.injector.hook.Store(nil)
	t.sim.ClearFaults()
	t.stopLag()
	if failure, ok := errors.AsType[*api.Error](err); ok {
		for i, left := range failure.Leftovers {
			failure.Leftovers[i].Address = t.byPrincipal(left.Address)
		}
	}
	now := t.sim.Inventory()
	require.Empty(t.t, describe("-", t.foreign, now), "somebody else's, and deleted or changed; the run said: %v", err)
	require.Empty(t.t, danglingReferences(t.before, now), "deleted while something needs it; the run said: %v", err)
	return result, err
}
