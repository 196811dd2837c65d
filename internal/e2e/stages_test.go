package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/sim"
)

const consoleWait = "openshift.Condition/ClusterOperator console"

// withoutConsole applies a cluster whose console stays unhealthy until it is cured.
func (w *world) withoutConsole(vars ...string) api.Spec {
	s := w.public(append([]string{admin, `baseline=["gitops"]`}, vars...)...)
	require.NoError(w.t, w.sim.Sicken(sim.Sickness{Cluster: w.apply(s).Target.Name, DegradedOperator: "console"}))
	return s
}

func TestBootstrapDoesNotWaitForTheConsoleButUpDoes(t *testing.T) {
	w := newWorld(t)
	s := w.withoutConsole()
	run := w.start(api.WorkflowUp, applying(s))
	progress := w.await(run, "Argo CD has its login", stepIs("openshift.Patch/ArgoCD", api.StepDone))
	assert.True(t, stepIs(consoleWait, api.StepRunning)(progress))

	w.startWorker()
	w.sim.CureAll()
	assert.Contains(t, actions(w.success(run).Changes), "openshift.Object/ClusterRoleBinding entra-cluster-admin")
	assert.Empty(t, w.up(s).Changes)
}

func TestAConsoleThatNeverComesUndoesOnlyItsOwnStage(t *testing.T) {
	w := newWorld(t)
	failure := w.failure(w.start(api.WorkflowUp, applying(w.withoutConsole("gitops_wait_seconds=10"))))
	assert.Equal(t, "external-auth failed, and was rolled back", failure.Message)
	assert.Nil(t, w.inside("ClusterRoleBinding", "entra-cluster-admin"))
	assert.NotNil(t, w.inside("ArgoCD", "openshift-gitops"))
}

func TestACancelUndoesBothStagesThatRun(t *testing.T) {
	w := newWorld(t)
	s := w.withoutConsole()
	before := w.sim.Inventory()
	w.fault(sim.Fault{Method: http.MethodGet, Path: "/clusterserviceversions/", Status: http.StatusServiceUnavailable})
	run := w.start(api.WorkflowUp, applying(s))
	w.await(run, "an operator is awaited", stepIs("openshift.Condition/Subscription", api.StepRunning))
	require.NoError(t, run.Cancel(w.ctx))
	w.await(run, "the rollback", func(p api.Progress) bool { return p.Phase == api.PhaseRollingBack })
	w.sim.ClearFaults()

	failure := w.failure(run)
	assert.Equal(t, api.Cancelled, failure.Type)
	assert.Equal(t, api.RolledBack, failure.Outcome)
	assert.Regexp(t, `^external-auth was cancelled.*; bootstrap was cancelled`, failure.Message)
	assert.Empty(t, changed(before, w.sim.Inventory()))
}

// upWithoutPools starts an up whose cluster is built, and whose pool is put off until the faults are cleared.
func (w *world) upWithoutPools() *api.Run {
	w.fault(sim.Fault{
		Method: http.MethodPut, Path: "/nodePools/", Status: http.StatusConflict, Code: "AnotherOperationInProgress",
	})
	run := w.start(api.WorkflowUp, applying(w.public(admin, "baseline=[]")))
	w.eventually("a credential is asked for", func() bool {
		return slices.ContainsFunc(w.sim.Requests(), func(r sim.Request) bool {
			return strings.HasSuffix(r.Path, "/requestAdminCredential") && r.Status != 0
		})
	})
	return run
}

func TestUpAsksForItsCredentialBeforeThePoolsAreBuilt(t *testing.T) {
	w := newWorld(t)
	run := w.upWithoutPools()
	w.sim.ClearFaults()
	w.success(run)
	assert.Equal(t, 1, w.credentialRequests())
}

func TestAnEarlyRequestForACredentialThatIsRefusedIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.fault(sim.Fault{Method: http.MethodPost, Path: "/requestAdminCredential", Status: http.StatusBadRequest})
	run := w.upWithoutPools()
	w.sim.ClearFaults()
	assert.Contains(t, actions(w.success(run).Changes), "openshift.Object/ClusterRoleBinding entra-cluster-admin")
}

func TestARollbackDoesNotWaitForAnEarlyCredential(t *testing.T) {
	w := newWorld(t)
	before := w.sim.Inventory()
	w.fault(sim.Fault{Method: http.MethodPost, Path: "/requestAdminCredential", Status: http.StatusTooManyRequests})
	run := w.upWithoutPools()
	require.NoError(t, run.Cancel(w.ctx))
	assert.Equal(t, api.RolledBack, w.failure(run).Outcome)
	assert.Empty(t, changed(before, w.sim.Inventory()))
}
