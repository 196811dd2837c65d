package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/sim"
	"github.com/slipway/slipway/internal/sim/arm"
	"github.com/slipway/slipway/internal/sim/entra"
)

// shortBudgets make a run give up soon on a fault that lasts.
var shortBudgets = map[string]string{"SLIPWAY_PATIENCE": "8s", "SLIPWAY_STEP_TIMEOUT": "15s"}

// readLimit is how long a run may take with those budgets, on a busy machine, before it counts as stuck.
const readLimit = 2 * time.Minute

// readFault is one thing that can happen to a read.
type readFault struct {
	name string
	// fault is the zero value if the fault cannot happen to that read.
	fault func(read) sim.Fault
	lasts bool
}

var readFaults = []readFault{
	{name: "403-once", fault: func(r read) sim.Fault {
		// The first denial ends an undo, and one of a read that finds nothing is worse if it lasts.
		if r.by.undo || r.Status == http.StatusNotFound {
			return sim.Fault{}
		}
		return denied(r)
	}},
	{name: "403-for-good", fault: denied, lasts: true},
	{name: "404-once", fault: notFound},
	// Nothing can tell a resource that answers 404 for good from one that has gone. An operation's URL does expire.
	{name: "404-for-good", lasts: true, fault: func(r read) sim.Fault {
		if !strings.Contains(shapeOf(r.Request), "operation") {
			return sim.Fault{}
		}
		return notFound(r)
	}},
	{name: "empty-once", fault: func(r read) sim.Fault { return sim.Fault{Empty: r.mayLag() && r.Items > 0} }},
}

func denied(r read) sim.Fault {
	return sim.Fault{
		Status: http.StatusForbidden,
		Code:   r.code("AuthorizationFailed", "Authorization_RequestDenied", "ForbiddenByRbac"),
	}
}

func notFound(r read) sim.Fault {
	if !r.mayLag() || r.Status == http.StatusNotFound {
		return sim.Fault{}
	}
	return sim.Fault{Status: http.StatusNotFound, Code: r.code("ResourceNotFound", "Request_ResourceNotFound", "")}
}

// read is one that a rehearsal sent.
type read struct {
	sentRequest
	// earlier counts the task's reads of the same path before this one.
	earlier int
	// afterWrite means that the task had written: this is a poll, or it confirms the write.
	afterWrite bool
}

// mayLag reports whether the service has replicas that trail. Kubernetes and OpenStack read from one store.
func (r read) mayLag() bool {
	return r.Host == arm.Host || r.Host == entra.GraphHost || isVault(r.Request)
}

func (r read) code(ofARM, ofGraph, ofVault string) string {
	switch {
	case r.Host == arm.Host:
		return ofARM
	case r.Host == entra.GraphHost:
		return ofGraph
	case isVault(r.Request):
		return ofVault
	}
	return ""
}

// name is the same for the reads that have one shape, one place in the run and one sort of answer.
func (r read) name() string {
	place, answer := r.by.name, "found"
	switch {
	case r.by.undo:
		place = "undo"
	case r.by.isStep:
		place = "step"
	}
	if r.afterWrite {
		place += "-poll"
	}
	if r.Status == http.StatusNotFound || strings.HasSuffix(r.Path, "/resources") && r.Items == 0 {
		answer = "absent"
	}
	return place + "," + shapeOf(r.Request) + "," + answer
}

type readCase struct {
	read      read
	faultType readFault
}

func (c readCase) name() string { return c.read.name() + "," + c.faultType.name }

// readCases meets one read of each name with each fault that can happen to it.
func readCases(clean rehearsal) []readCase {
	byName, earlier, wrote := map[string]readCase{}, map[string]int{}, map[task]bool{}
	for _, sent := range clean.requests {
		wrote[sent.by] = wrote[sent.by] || isWrite(sent.Request)
		if sent.Method != http.MethodGet || signsIn(sent) {
			continue
		}
		key := fmt.Sprint(sent.by, patternOf(sent.Request))
		r := read{sent, earlier[key], wrote[sent.by]}
		earlier[key]++
		for _, faultType := range readFaults {
			c := readCase{r, faultType}
			// Steps run in any order, so the choice goes by name.
			chosen, taken := byName[c.name()]
			first := !taken || r.by.name+patternOf(r.Request) < chosen.read.by.name+patternOf(chosen.read.Request)
			if first && faultType.fault(r) != (sim.Fault{}) {
				byName[c.name()] = c
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b readCase) int { return cmp.Compare(a.name(), b.name()) })
}

// signsIn reports whether a request is part of signing in, which a worker does once. A 401 is Key Vault's challenge.
func signsIn(r sentRequest) bool {
	return r.Status == http.StatusUnauthorized || r.by.name == protocol.WorkerInfo.Name ||
		r.by.name == protocol.Identify.Name || strings.Contains(r.Path, "/.well-known/") ||
		strings.HasPrefix(r.Path, "/metadata/")
}

var ofContainer = regexp.MustCompile(
	`resourcegroups|vault|virtualnetworks|networksecuritygroups|userassignedidentities|privatednszones`)

// uncovered leaves out the cases that an earlier scenario has for the same workflow.
// One with protection keeps all of its own, and one with occupants keeps the reads that could show them.
func uncovered(covered map[string]bool, s scenario, clean rehearsal, cases []readCase) []readCase {
	if s.protected {
		return cases
	}
	return slices.DeleteFunc(cases, func(c readCase) bool {
		if len(s.occupants) > 0 {
			return !ofContainer.MatchString(shapeOf(c.read.Request))
		}
		key := c.name()
		// An undo, and an activity such as getting access, are the same in every workflow.
		switch by, workflowType := c.read.by, clean.workflowType; {
		case by.isStep && !by.undo:
			key += " " + workflowType
		case by.name == protocol.Plan.Name &&
			(workflowType == api.WorkflowApply || workflowType == api.WorkflowDestroy):
			key += " " + workflowType // the later sagas all read the cluster in the same way
		}
		defer func() { covered[key] = true }()
		return covered[key]
	})
}

func (c readCase) run(t *matrixRun) {
	fault := c.faultType.fault(c.read)
	fault.Method, fault.Path, fault.Skip = http.MethodGet, patternOf(c.read.Request), c.read.earlier
	if !c.faultType.lasts {
		fault.Times = 1
	}
	var (
		arming     sync.Once
		stepFaults []*stepFault
		test       = t.t
	)
	// The step whose undo reads may run beside the one that is refused, which must not overtake it.
	made, markMade := context.WithTimeout(t.ctx, readLimit/4) // they may also share a queue
	defer markMade()
	if !c.read.by.undo || !c.read.by.isStep || c.read.by.name == t.clean.lastReversible {
		markMade()
	}
	t.injector.hook.Store(new(activityHook(func(work task) func() {
		if work == c.read.by {
			arming.Do(func() { assert.NoError(test, t.sim.AddFault(fault)) })
		}
		switch work.name {
		case c.read.by.name:
			return markMade
		case t.clean.lastReversible:
			<-made.Done()
		}
		return func() {}
	})))
	if c.read.by.undo {
		stepFaults = append(stepFaults, t.clean.lateRefusal())
	}
	t.undoMayFail = c.read.by.undo || c.faultType.lasts

	sent := len(t.sim.Requests())
	run := t.begin(stepFaults...)
	limit, stop := context.WithTimeout(t.ctx, readLimit)
	defer stop()
	_, _ = run.Result(limit) // outcome has it too
	require.NoError(t.t, limit.Err(), "the run did not give up")
	result, err := t.outcome(run)
	fired := slices.ContainsFunc(t.sim.Requests()[sent:], func(r sim.Request) bool {
		return r.Faulted && r.Method == http.MethodGet
	})
	require.True(t.t, fired, "the fault never fired: %v", err)

	switch {
	case t.protected:
		t.mustBeRefused(err, api.Refused, api.CloudError)
	case err != nil:
		t.mustBeTrue(run, t.typed(err))
		t.mustRecover(t.typed(err))
	default:
		t.mustBeWholeOrSaySo(result)
	}
}
