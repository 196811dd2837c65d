package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/sim"
)

// trial is one cell of the fault matrix.
type trial struct {
	*world
	cell
	clean        rehearsal
	workflowType string
	input        api.Request
	// foreign is the inventory before Slipway made anything, and before the one at the start of the run.
	foreign, before []sim.Object
	run             atomic.Pointer[api.Run]
}

func newTrial(t *testing.T, s scenario, c cell, clean rehearsal) *trial {
	w := newWorldWith(t, s.cloud)
	w.addNeighbour()
	tr := &trial{world: w, cell: c, clean: clean, foreign: w.sim.Inventory()}
	tr.workflowType, tr.input = s.prepare(w)
	tr.before = w.sim.Inventory()
	w.saboteur.forgetRuns() // the rehearsal has checked them for leaks
	return tr
}

// addNeighbour makes something that is nobody's cluster, and that no run may touch.
func (w *world) addNeighbour() {
	w.stranger(http.MethodPut, "/subscriptions/"+w.subscription()+"/resourceGroups/neighbour?api-version=2019-10-01", `{"location":"`+w.region()+`"}`)
}

func (t *trial) attack(fault sim.Fault) *attack {
	return &attack{Step: t.step, Writes: t.writes, Fault: fault}
}

func (t *trial) begin(attacks ...*attack) *api.Run {
	t.saboteur.plan(attacks...)
	t.run.Store(t.start(t.workflowType, t.input))
	return t.run.Load()
}

func (t *trial) cancel() {
	for t.run.Load() == nil && t.ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	assert.NoError(t.t, t.run.Load().Cancel(t.ctx))
}

// mustFinish wants the finished cluster, with exactly one of everything.
func (t *trial) mustFinish(run *api.Run) {
	t.success(run)
	t.saboteur.plan()
	t.mustBeWhole()
}

func (t *trial) mustBeWhole() {
	assert.Equal(t.t, t.clean.census, t.census())
	assert.Subset(t.t, t.sim.Inventory(), t.foreign)
	if t.workflowType == api.WorkflowApply {
		assert.Empty(t.t, t.plan(t.input.Base().Spec).Changes)
	}
}

// mustFail wants the inventory as it was, or a true account of what remains.
func (t *trial) mustFail(run *api.Run, a *attack, want api.ErrorType) {
	_, err := run.Result(t.ctx)
	t.saboteur.plan()
	require.NotZero(t.t, a.hits.Load(), "the fault never fired")
	if err == nil && want == api.Cancelled {
		t.mustBeWhole() // the cancel came during the last write
		return
	}
	failure := t.typed(err)
	require.Equal(t.t, want, failure.Type, failure)
	switch failure.Outcome {
	case api.RolledBack:
		assert.Empty(t.t, changed(t.before, t.sim.Inventory()))
	case api.Kept:
		// Past an irreversible step, the way is forward.
		t.mustFinish(t.begin())
	case api.Incomplete:
		t.mustListWhatRemains(failure)
		t.destroy(t.input.Base().Spec)
		assert.Empty(t.t, changed(t.foreign, t.sim.Inventory()))
	default:
		assert.Fail(t.t, "unexpected outcome "+string(failure.Outcome), failure)
	}
}

func (t *trial) mustListWhatRemains(failure *api.Error) {
	require.NotEmpty(t.t, failure.Leftovers)
	destroying := t.workflowType == api.WorkflowDestroy
	if len(t.before) > len(t.foreign) && !destroying {
		return // what remains of a change cannot be told from the cluster by its marks
	}
	var listed, marked []string
	for _, change := range t.preview(api.WorkflowDestroy, t.input.Base().Spec).Changes {
		marked = append(marked, strings.ToLower(change.Address))
	}
	for _, left := range failure.Leftovers {
		if address := strings.ToLower(left.Address); slices.Contains(marked, address) || !t.hiddenFromPlans(left, marked) {
			listed = append(listed, address)
		}
	}
	if destroying && failure.Type == api.Cancelled {
		assert.Subset(t.t, listed, marked) // a delete that was under way may since have finished
		return
	}
	assert.ElementsMatch(t.t, marked, listed, "what bears the cluster's mark (A), and what the run listed (B)")
}

// hiddenFromPlans reports whether a leftover is one that no search could find: it is in a surviving
// container that can no longer be opened, or it has gone and only the removal of its mark was refused.
func (t *trial) hiddenFromPlans(left api.Leftover, marked []string) bool {
	inSurvivor := slices.ContainsFunc(marked, func(container string) bool {
		return strings.HasPrefix(strings.ToLower(left.Address), container+"/") && (strings.Contains(container, "/vaults/") || strings.HasPrefix(container, "entra/"))
	})
	return inSurvivor && strings.Contains(left.Reason, "goes with") || left.Step == t.step && len(t.writes) > 1
}

// changed describes each object that differs between two inventories.
func changed(before, after []sim.Object) (differences []string) {
	describe := func(sign string, objects, others []sim.Object) {
		for _, object := range objects {
			if !slices.ContainsFunc(others, func(other sim.Object) bool { return object.ID == other.ID && reflect.DeepEqual(object, other) }) {
				body, _ := json.Marshal(object.Body)
				differences = append(differences, fmt.Sprintf("%s %s deleted=%t %s", sign, object.ID, object.Deleted, body))
			}
		}
	}
	describe("-", before, after)
	describe("+", after, before)
	return differences
}
