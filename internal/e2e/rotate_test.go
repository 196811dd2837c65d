package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/sim"
	"github.com/slipway/slipway/internal/sim/core"
)

const (
	// yearly comes round too seldom to disturb a test, which triggers it instead.
	yearly   = `rotation={ every = "300d", overlap = "1s" }`
	entraLag = 1500 * time.Millisecond
)

var rotationScenarios = []scenario{
	{name: "rotate-console", prepare: func(w *world) (string, api.Request) {
		s, _ := w.watchedConsole()
		return api.WorkflowRotateCredentials, rotating(s, 0)
	}},
	{name: "rotate-etcd-key", prepare: func(w *world) (string, api.Request) {
		w.apply(w.public())
		return api.WorkflowRotateCredentials, rotating(w.public(), 0, api.EtcdKeyCredential)
	}},
	{name: "rotate-aro", prepare: func(w *world) (string, api.Request) {
		w.apply(w.classic())
		w.keepSigningIn(w.classicConsumer())
		return api.WorkflowRotateCredentials, rotating(w.classic(), 0)
	}},
	{name: "rotate-openstack", prepare: func(w *world) (string, api.Request) {
		w.apply(w.citc())
		m := w.bootManagement()
		w.routeSSH(m.serve())
		w.keepSigningIn(m.consumers(w.keystoneRefuses))
		return api.WorkflowRotateCredentials, rotating(w.citc(), 0)
	}},
}

func rotating(s api.Spec, overlap time.Duration, only ...api.Credential) api.RotateInput {
	return api.RotateInput{Input: api.Input{Spec: s}, Only: only, Overlap: new(api.Duration(overlap))}
}

// watchedConsole is a cluster that people can sign in to, with Entra's lag on and a checker at work.
func (w *world) watchedConsole(vars ...string) (api.Spec, consumers) {
	s := w.public(append(vars, admin)...)
	w.up(s)
	c := w.consoleConsumers(s)
	w.sim.SetEntraLag(entraLag)
	w.keepSigningIn(c)
	return s, c
}

func (w *world) inOverlap(run *api.Run) *api.Run {
	w.t.Helper()
	w.eventually("the overlap", func() bool {
		info, err := run.Info(w.ctx)
		require.NoError(w.t, err)
		require.True(w.t, info.Open(), "the rotation ended before its overlap")
		delivery, _ := run.Delivery(w.ctx) // a busy worker may not answer
		return delivery != nil
	})
	return run
}

// The steps of the console's rotation that write, in order.
var consoleSteps = []string{
	"entra.NewPassword/console", "entra.CurrentPassword/console",
	"openshift.Object/Secret openshift-config/entra-console-openshift-console",
	"openshift.Patch/Secret openshift-gitops/argocd-secret",
	"entra.NewPassword/console (removal)", "entra.OldPassword/" + anyID,
}

func TestAScheduledDeliveryThatIsRefusedAtAnyStepIsUndone(t *testing.T) {
	w := newWorld(t)
	s, c := w.watchedConsole(yearly)
	first, before := w.agreed(c), w.countByType()
	for _, step := range consoleSteps[:len(consoleSteps)-1] {
		w.injector.plan(&stepFault{Step: step, Fault: refusal, Always: true})
		failure := w.trigger(s, api.RotationSchedule)().Failure
		require.NotNil(t, failure, step)
		assert.Equal(t, api.RolledBack, failure.Outcome, "%s: %v", step, failure)
		assert.Equal(t, first, w.agreed(c), step)
		assert.Equal(t, before, w.countByType(), step)
	}
}

func TestTheNextScheduledRotationMakesUpForARefusedRevoke(t *testing.T) {
	w := newWorld(t)
	s, c := w.watchedConsole(yearly)
	first, before := w.agreed(c), w.countByType()
	w.injector.plan(&stepFault{Step: consoleSteps[len(consoleSteps)-1], Fault: refusal, Always: true})
	failure := w.trigger(s, api.RotationSchedule)().Failure
	require.NotNil(t, failure)
	assert.ErrorContains(t, failure, "the old stay valid")
	second := w.agreed(c)
	assert.NotEqual(t, first, second)
	assert.Contains(t, w.diagnose(s), "schedule rotation")

	w.injector.plan()
	writes := w.writesDuring(func() { require.Nil(t, w.trigger(s, api.RotationSchedule)().Failure) })
	assert.Contains(t, writes,
		"PATCH /apis/apps/v1/namespaces/openshift-gitops/deployments/openshift-gitops-server", "Argo CD's restart")
	assert.True(t, c.refused(first) && c.refused(second) && !c.refused(w.agreed(c)))
	assert.Equal(t, before, w.countByType())
	assert.Empty(t, w.changesDuring(func() { assert.Empty(t, w.up(s).Changes) }))
}

func TestScheduledRotationsSurviveAKillAtEachStep(t *testing.T) {
	t.Parallel()
	for steps := range slices.Chunk(consoleSteps, 2) {
		t.Run(strings.Split(steps[0], "/")[0], func(t *testing.T) {
			w := newWorld(t)
			s, c := w.watchedConsole(yearly)
			before := w.countByType()
			for _, step := range steps {
				old := w.agreed(c)
				awaitDeath := w.startCrashingWorker(step, nil)
				awaitRun := w.trigger(s, api.RotationSchedule)
				awaitDeath()
				w.startWorker()
				require.Nil(t, awaitRun().Failure, step)
				assert.True(t, c.refused(old) && !c.refused(w.agreed(c)), step)
				assert.Equal(t, before, w.countByType(), step)
			}
		})
	}
}

func TestARevokeSparesWhatIsInUseOrInItsOverlapOrSomebodyElses(t *testing.T) {
	w := newWorld(t)
	s, c := w.watchedConsole()
	add := func(name string) string {
		return decode[struct{ SecretText string }](t,
			w.callAsOthers(http.MethodPost,
				sim.Graph+"/v1.0/applications/"+w.object("graph/applications").ID+"/addPassword",
				`{"passwordCredential":{"displayName":"`+name+`"}}`)).SecretText
	}
	first, theirs := w.agreed(c), add("the monitoring team")

	patient := w.inOverlap(w.start(api.WorkflowRotateCredentials, rotating(s, time.Hour)))
	assert.Empty(t, w.apply(s).Changes, "the overlap holds no lock, and is no drift")
	second, stray := w.agreed(c), add("console (slipway rotate interrupted)")
	result := w.succeed(api.WorkflowRotateCredentials, rotating(s, time.Second))
	assert.Contains(t, string(encode(t, result.Warnings)), "until its overlap ends")
	assert.True(t, !c.refused(first) && c.refused(second) && c.refused(stray))

	// Somebody puts the first password back, which even a leak's revoke must not pull from under the console.
	body := `{"data":{"clientSecret":` + string(encode(t, []byte(first))) + `}}`
	require.Equal(t, http.StatusOK, w.administrator(s).send(http.MethodPatch, consoleSecretPath, body))
	revoke := rotating(s, 0)
	revoke.Stage = api.StageRevoke
	assert.ErrorContains(t, w.failure(w.start(api.WorkflowRotateCredentials, revoke)),
		"entra-console-openshift-console holds it")

	w.succeed(api.WorkflowRotateCredentials, rotating(s, 0, api.ConsoleCredential))
	assert.True(t, c.refused(first) && !c.refused(theirs))
	require.NoError(t, patient.Cancel(w.ctx))
	assert.Equal(t, api.Kept, w.failure(patient).Outcome)
}

func TestAnAdoptedPasswordIsRevokedThoughItHasNoLabel(t *testing.T) {
	w := newWorld(t)
	s := w.public()
	w.apply(s)
	w.succeed(api.WorkflowRelease, api.MarksInput{Input: api.Input{Spec: s}})
	app, labelled := sim.Graph+"/v1.0/applications/"+w.object("graph/applications").ID, w.passwordIDs()[0]
	adopted := decode[struct{ SecretText string }](t,
		w.callAsOthers(http.MethodPost, app+"/addPassword", `{"passwordCredential":{"displayName":"terraform"}}`)).
		SecretText
	w.callAsOthers(http.MethodPost, app+"/removePassword", `{"keyId":"`+labelled+`"}`)
	w.callAsOthers(http.MethodPut, w.consoleSecretURL(), `{"value":"`+adopted+`"}`)
	assert.Equal(t, api.Refused, w.failure(w.start(api.WorkflowRotateCredentials, rotating(s, 0))).Type,
		"it is not Slipway's yet")

	w.succeed(api.WorkflowAdopt, api.MarksInput{Input: api.Input{Spec: s}})
	// Under the lock's own ID, as a caller of Temporal may start it.
	w.success(w.startAs(w.plan(s).Target.WorkflowID(), api.WorkflowRotateCredentials, rotating(s, time.Second)))
	assert.True(t, w.entraRefuses()(adopted))
	assert.Len(t, w.passwordIDs(), 1)
}

func TestTheEtcdKeyOnlyRollsForwardAndOnlyOnRequest(t *testing.T) {
	w := newWorld(t)
	s := w.public()
	w.apply(s)
	active := func() string {
		return core.Doc(w.object(resource.HCPClusterType).Body).Str(
			"properties.etcd.dataEncryption.customerManaged.kms.activeKey.version")
	}
	first := active()
	w.succeed(api.WorkflowRotateCredentials, rotating(s, 0))
	assert.Equal(t, first, active())

	w.fault(sim.Fault{Method: http.MethodPost, Path: "/keys/.*/create", Times: 1, Commit: true, Drop: true})
	writes := w.writesDuring(func() {
		w.succeed(api.WorkflowRotateCredentials, rotating(s, time.Hour, api.EtcdKeyCredential))
	})
	assert.Len(t, writes, 2, "one version, and one update of the cluster")
	second := active()
	assert.NotEqual(t, first, second)
	assert.Empty(t, w.plan(s).Changes)
	w.apply(w.public(`tags={ team = "web" }`))
	assert.Equal(t, second, active())
	old := strings.Replace(w.consoleSecretURL(), "secrets/entra-console-client-secret",
		"keys/etcd-data-kms-encryption-key/"+first, 1)
	assert.Contains(t, string(w.callAsOthers(http.MethodGet, old, "")), `"enabled":true`)
	w.destroy(s)
	assert.Empty(t, w.sim.Inventory())
}

func TestAClassicClusterKeepsItsOldSecretThroughAFailureAndTheOverlap(t *testing.T) {
	w := newWorld(t)
	s := w.classic(yearly)
	w.apply(s)
	c := w.classicConsumer()
	w.sim.SetEntraLag(entraLag)
	w.keepSigningIn(c)
	first := w.agreed(c)

	w.fault(sim.Fault{
		Method: http.MethodPatch, Path: aroPath, Times: 1, Status: http.StatusBadRequest, Code: "InjectedFault",
	})
	require.NotNil(t, w.trigger(s, api.RotationSchedule)().Failure)
	assert.Equal(t, first, w.agreed(c))
	assert.Len(t, w.passwordIDs(), 1, "the new one has been taken back")

	w.inOverlap(w.start(api.WorkflowRotateCredentials, rotating(s, time.Hour)))
	second := w.agreed(c)
	assert.Empty(t, w.apply(s).Changes)
	assert.False(t, second == first || c.refused(first))

	awaitDeath := w.startCrashingWorker("azure.AROClientSecret/aro-classic", []string{
		http.MethodPost, http.MethodPatch,
	})
	awaitRun := w.trigger(s, api.RotationSchedule)
	awaitDeath()
	w.startWorker()
	require.Nil(t, awaitRun().Failure)
	assert.True(t, c.refused(first) && c.refused(second))
	assert.Len(t, w.passwordIDs(), 1)
	w.mustSignIn()
	assert.Empty(t, w.plan(s).Changes)
}
