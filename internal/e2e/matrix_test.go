package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/sim"
)

// scenario is a run whose every write the fault matrix attacks.
type scenario struct {
	name string
	// cloud configures the simulator; its zero value has no delays.
	cloud sim.Options
	// prepare brings the cloud to where the run starts, and returns the run.
	prepare func(*world) (workflowType string, in api.Request)
}

var scenarios = slices.Concat(hcpScenarios, usableScenarios, aroScenarios, arcScenarios, azureVMScenarios, openStackScenarios, rotationScenarios)

var hcpScenarios = []scenario{
	{name: "aro-hcp", prepare: func(w *world) (string, api.Request) { return api.WorkflowApply, applying(w.everything()) }},
	{name: "aro-hcp-change", prepare: func(w *world) (string, api.Request) {
		before, after := w.dayTwo()
		w.apply(before)
		return api.WorkflowApply, applying(after)
	}},
	{name: "aro-hcp-upgrade", prepare: func(w *world) (string, api.Request) {
		w.apply(w.public("cluster_version=4.21", "node_pool_version=4.21.9"))
		return api.WorkflowApply, applying(w.public())
	}},
	{name: "aro-hcp-destroy", prepare: func(w *world) (string, api.Request) {
		w.apply(w.everything())
		return api.WorkflowDestroy, destroying(w.public())
	}},
}

// trouble is one thing that can happen to a write. It runs the trial, and judges how that ends.
type trouble struct {
	name string
	run  func(*trial)
}

var refusal = sim.Fault{Status: http.StatusBadRequest, Code: "Sabotaged", Message: "refused by the test"}

var troubles = []trouble{
	{"refused", func(t *trial) {
		a := t.attack(refusal)
		a.Always = true
		t.mustFail(t.begin(a), a, api.StepFailure)
	}},
	{"reply-lost", func(t *trial) {
		a := t.attack(sim.Fault{Commit: true, Drop: true})
		t.mustFinish(t.begin(a))
		assert.NotZero(t.t, a.hits.Load(), "the fault never fired")
	}},
	{"cancelled", func(t *trial) {
		a := t.attack(sim.Fault{Commit: true, DelayMS: 200})
		a.during = t.cancel
		t.mustFail(t.begin(a), a, api.Cancelled)
	}},
	{"killed", func(t *trial) {
		awaitDeath := t.doomWorker(t.step, t.writes)
		run := t.begin()
		awaitDeath()
		t.startWorker()
		t.mustFinish(run)
	}},
	{"undo-refused", func(t *trial) {
		a := t.attack(sim.Fault{})
		a.after = t.cancel
		t.mustFail(t.begin(a, &attack{Step: t.step, Undo: true, Fault: refusal, Always: true}), a, api.Cancelled)
	}},
}

// rehearsal is what a scenario does when nothing goes wrong.
type rehearsal struct {
	writes map[string][]string
	census map[string]int
}

// TestFaultMatrix learns each scenario's steps from a clean run, and then meets
// every write of every step with every trouble. By default it takes a seeded
// sample: SLIPWAY_FAULTS is "all" or the number per scenario, and SLIPWAY_FAULT_SEED picks another.
func TestFaultMatrix(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			var clean rehearsal
			t.Run("rehearsal", func(t *testing.T) {
				t.Run("clean", func(t *testing.T) { clean = rehearse(t, s) })
			})
			require.NotEmpty(t, clean.writes)
			for _, c := range sample(t, clean) {
				t.Run(c.name(), func(t *testing.T) { c.trouble.run(newTrial(t, s, c, clean)) })
			}
		})
	}
}

func rehearse(t *testing.T, s scenario) rehearsal {
	w := newWorldWith(t, s.cloud)
	w.addNeighbour()
	workflowType, in := s.prepare(w)
	w.saboteur.mu.Lock()
	w.saboteur.writes = map[string][]string{}
	w.saboteur.mu.Unlock()
	w.succeed(workflowType, in)
	return rehearsal{writes: w.saboteur.writes, census: w.census()}
}

type cell struct {
	step string
	// writes are the methods of the step's writes, up to the one in trouble.
	writes  []string
	trouble trouble
}

func (c cell) name() string {
	return fmt.Sprintf("%s,%d,%s", strings.ReplaceAll(c.step, "/", ":"), len(c.writes), c.trouble.name)
}

func sample(t *testing.T, clean rehearsal) []cell {
	var writes, cells []cell
	for _, step := range slices.Sorted(maps.Keys(clean.writes)) {
		for write := range clean.writes[step] {
			writes = append(writes, cell{step: step, writes: clean.writes[step][:write+1]})
		}
	}
	for _, c := range writes {
		for _, c.trouble = range troubles {
			cells = append(cells, c)
		}
	}
	t.Logf("%d steps, %d writes, %d cases", len(clean.writes), len(writes), len(cells))
	setting := os.Getenv("SLIPWAY_FAULTS")
	if setting == "all" {
		return cells
	}
	size, err := strconv.Atoi(cmp.Or(setting, strconv.Itoa(len(troubles))))
	require.NoError(t, err, "SLIPWAY_FAULTS")
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SLIPWAY_FAULT_SEED"), "1"), 10, 64)
	require.NoError(t, err, "SLIPWAY_FAULT_SEED")
	// Writes are drawn by kind of resource first, or the role assignments would take most of the sample.
	byKind := map[string][]cell{}
	for _, c := range writes {
		kind, _, _ := strings.Cut(c.step, "/")
		byKind[kind] = append(byKind[kind], c)
	}
	kinds, random := slices.Sorted(maps.Keys(byKind)), rand.New(rand.NewPCG(seed, 0))
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	cells = make([]cell, size)
	for i := range cells {
		choices := byKind[kinds[i/len(troubles)%len(kinds)]]
		if size <= len(troubles) {
			choices = byKind[kinds[i%len(kinds)]]
		}
		cells[i] = choices[random.IntN(len(choices))]
		cells[i].trouble = troubles[i%len(troubles)]
	}
	return cells
}
