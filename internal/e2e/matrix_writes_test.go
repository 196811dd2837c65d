package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/sim"
)

// writeFault is one thing that can happen to a write. It runs the matrixRun, and judges how that ends.
type writeFault struct {
	name string
	run  func(*matrixRun, writeCase)
}

var refusal = sim.Fault{Status: http.StatusBadRequest, Code: "InjectedFault", Message: "refused by the test"}

var writeFaults = []writeFault{
	{"refused", func(t *matrixRun, c writeCase) {
		a := c.stepFault(refusal)
		a.Always = true
		c.mustFail(t, api.StepFailure, a)
	}},
	{"reply-lost", func(t *matrixRun, c writeCase) {
		a := c.stepFault(sim.Fault{Commit: true, Drop: true})
		t.mustFinish(t.begin(a))
		assert.NotZero(t.t, a.hits.Load(), "the fault never fired")
	}},
	{"cancelled", func(t *matrixRun, c writeCase) {
		a := c.stepFault(sim.Fault{Commit: true, DelayMS: 200})
		a.during = t.cancel
		c.mustFail(t, api.Cancelled, a)
	}},
	{"killed", func(t *matrixRun, c writeCase) {
		awaitDeath := t.startCrashingWorker(c.step, c.writes)
		run := t.begin()
		awaitDeath()
		t.startWorker()
		t.mustFinish(run)
	}},
	{"undo-refused", func(t *matrixRun, c writeCase) {
		a := c.stepFault(sim.Fault{})
		a.after, t.undoMayFail = t.cancel, true
		c.mustFail(t, api.Cancelled, a, &stepFault{Step: c.step, Undo: true, Fault: refusal, Always: true})
	}},
}

type writeCase struct {
	step string
	// writes are the methods of the step's writes, up to the one that fails.
	writes    []string
	faultType writeFault
	lag       bool
}

func (c writeCase) name() string {
	name := fmt.Sprintf("%s,%d,%s", strings.ReplaceAll(c.step, "/", ":"), len(c.writes), c.faultType.name)
	if c.lag {
		name += ",lag"
	}
	return name
}

func (c writeCase) run(t *matrixRun) {
	if c.lag {
		t.startLag()
	}
	c.faultType.run(t, c)
}

func (c writeCase) stepFault(fault sim.Fault) *stepFault {
	return &stepFault{Step: c.step, Writes: c.writes, Fault: fault}
}

func (c writeCase) mustFail(t *matrixRun, want api.ErrorType, stepFaults ...*stepFault) {
	run := t.begin(stepFaults...)
	result, err := t.outcome(run)
	require.NotZero(t.t, stepFaults[0].hits.Load(), "the fault never fired")
	if err == nil && want == api.Cancelled {
		t.mustBeWhole(result) // the cancel came during the last write
		return
	}
	failure := t.typed(err)
	require.Equal(t.t, want, failure.Type, failure)
	t.mustBeTrue(run, failure)
	if failure.Outcome == api.Incomplete {
		c.mustListNoMore(t, run, failure)
	}
	t.mustRecover(failure)
}

// mustListNoMore wants each leftover to be there. The run could read everything, so it has no cause to guess.
func (c writeCase) mustListNoMore(t *matrixRun, run *api.Run, failure *api.Error) {
	// The second write of a step may be refused after the first has removed the object, but not its mark.
	leftovers := slices.DeleteFunc(slices.Clone(failure.Leftovers), func(left api.Leftover) bool {
		// A cancel may stop a create that is in flight. If its parent then stays, the run lists it with no read.
		withParent := failure.Type == api.Cancelled && strings.Contains(left.Reason, "goes with")
		return withParent || chosenByCloud.ReplaceAllString(left.Step, anyID) == c.step && len(c.writes) > 1
	})
	if t.destroys() && failure.Type == api.Cancelled {
		return // a delete that was under way may since have finished
	}
	if failure.Type == api.Cancelled { // so may one of an apply's removals
		progress, err := run.Progress(t.ctx)
		require.NoError(t.t, err)
		leftovers = slices.DeleteFunc(leftovers, func(left api.Leftover) bool {
			return slices.ContainsFunc(progress.Steps, func(line api.StepProgress) bool {
				return line.Step == left.Step && line.Action == api.ActionDelete && !line.Started.IsZero()
			})
		})
	}
	assert.Empty(t.t, listedButAbsent(leftovers, t.sim.Inventory()), "listed, and not there")
	if !t.destroys() && len(without(t.before, t.foreign)) > 0 {
		return // a plan cannot tell what remains of a change from the rest of the cluster
	}
	var listed, marked []string
	// An apply has no step for the boot volume that Nova makes, and lists it as part of its server.
	withServer := !t.destroys() && slices.ContainsFunc(failure.Leftovers, func(left api.Leftover) bool {
		return kindOfStep(left.Step) == "openstack.Server"
	})
	for _, change := range t.preview(api.WorkflowDestroy, t.input.Base().Spec).Changes {
		if withServer && kindOfStep(change.Step) == "openstack.Volume" {
			continue
		}
		marked = append(marked, strings.ToLower(t.byPrincipal(change.Address)))
	}
	for _, left := range failure.Leftovers {
		address := strings.ToLower(left.Address)
		if slices.Contains(marked, address) || slices.Contains(leftovers, left) && !inClosedContainer(left, marked) {
			listed = append(listed, address)
		}
	}
	assert.ElementsMatch(t.t, marked, listed, "what bears the cluster's mark (A), and what the run listed (B)")
}

// inClosedContainer reports whether a leftover is in a surviving vault or app that no plan can open any more.
func inClosedContainer(left api.Leftover, marked []string) bool {
	return strings.Contains(left.Reason, "goes with") && slices.ContainsFunc(marked, func(container string) bool {
		return strings.HasPrefix(strings.ToLower(left.Address), container+"/") &&
			(strings.Contains(container, "/vaults/") || strings.HasPrefix(container, "entra/"))
	})
}

// writeCases meets each write with each fault, every second time with lag on. Of the role assignments and
// identities that differ only by name, one meets every fault and each of the others meets one.
func writeCases(t *testing.T, s scenario, clean rehearsal) (cases []writeCase) {
	methods, shapes := map[string][]string{}, map[string]string{}
	for _, r := range clean.requests {
		if !s.readsOnly && r.by.isStep && !r.by.undo && isWrite(r.Request) {
			methods[r.by.name] = append(methods[r.by.name], r.Method)
			scope, _, _ := strings.Cut(r.Path, "/providers/Microsoft.Authorization/")
			shapes[r.by.name] += " " + r.Method + " " + shapeOf(sim.Request{Host: r.Host, Path: scope})
		}
	}
	seed, seen := int(faultSeed(t)%10), map[string]bool{}
	for n, step := range slices.Sorted(maps.Keys(methods)) {
		kind, faultTypes := kindOfStep(step), writeFaults
		if (kind == "azure.RoleAssignment" || kind == "azure.Identity") && seen[kind+shapes[step]] {
			faultTypes = faultTypes[(n+seed)%len(faultTypes):][:1]
		}
		seen[kind+shapes[step]] = true
		for i := range methods[step] {
			for _, faultType := range faultTypes {
				cases = append(cases, writeCase{step, methods[step][:i+1], faultType, (len(cases)+seed)%2 == 0})
			}
		}
	}
	return cases
}

func kindOfStep(step string) string {
	kind, _, _ := strings.Cut(step, "/")
	return kind
}
