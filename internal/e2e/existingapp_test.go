package e2e

import (
	"fmt"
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

// teamApp is the identity team's application, whose password is in that team's vault.
type teamApp struct {
	w                   *world
	id, clientID, vault string
}

// teamApp makes the application, unless it is there.
func (w *world) teamApp() teamApp {
	const apps = sim.Graph + "/v1.0/applications"
	app := teamApp{w: w, vault: w.teamVault("identity", "identity-kv", "")}
	if found := decode[core.Doc](w.t, w.callAsOthers(http.MethodGet, apps+"?$filter=displayName%20eq%20'team'", "")).
		Docs("value"); len(found) > 0 {
		app.id, app.clientID = found[0].Str("id"), found[0].Str("appId")
		return app
	}
	made := decode[core.Doc](w.t, w.callAsOthers(http.MethodPost, apps, `{"displayName":"team"}`))
	app.id, app.clientID = made.Str("id"), made.Str("appId")
	w.callAsOthers(http.MethodPost, sim.Graph+"/v1.0/servicePrincipals", fmt.Sprintf(`{"appId":%q}`, app.clientID))
	return app
}

func (a teamApp) secretID() string { return a.vault + "/secrets/app" }

func (a teamApp) store(value string) {
	a.w.asVaultTeam(http.MethodPut, a.vault, "secrets/app",
		fmt.Sprintf(`{"value":%q,"attributes":{"exp":%d}}`, value, time.Now().AddDate(1, 0, 0).Unix()))
}

// renew adds a password, and stores it as the secret's newest version.
func (a teamApp) renew() string {
	reply := a.w.callAsOthers(http.MethodPost, sim.Graph+"/v1.0/applications/"+a.id+"/addPassword", `{"passwordCredential":{}}`)
	password := decode[core.Doc](a.w.t, reply).Str("secretText")
	a.store(password)
	return password
}

func (a teamApp) vars(more ...string) []string {
	return append(more, "entra_client_id="+a.clientID, "entra_client_secret_id="+a.secretID())
}

// actAsReader restarts the worker as an Owner who may read the secret.
func (a teamApp) actAsReader(graphRoles ...string) {
	a.w.actAs(sim.Principal{
		Grants:     []sim.Grant{{Role: "Owner"}, {Role: "Key Vault Secrets User", Scope: a.secretID()}},
		GraphRoles: append([]string{}, graphRoles...),
	})
}

var existingAppScenarios = []scenario{
	{
		name: "aro-existing-app", foreign: func(w *world) { w.teamApp().renew() },
		prepare: func(w *world) (string, api.Request) {
			w.teamApp().actAsReader()
			return api.WorkflowApply, applying(w.classic(w.teamApp().vars(w.providerObjectID())...))
		},
	},
	{
		name: "aro-hcp-existing-vault-and-app", foreign: func(w *world) { w.teamApp().renew() },
		prepare: func(w *world) (string, api.Request) {
			app := w.teamApp()
			app.actAsReader()
			return api.WorkflowApply, applying(w.public(app.vars(append(inVault(app.vault), privateVault)...)...))
		},
	},
}

// providerObjectID is the key that spares a classic cluster the look-up of the service's principal.
func (w *world) providerObjectID() string {
	return "resource_provider_object_id=" + w.principalOf(resource.AROProvider.ClientID)
}

// principalOf is the object ID of an app's service principal, or empty if there is none.
func (w *world) principalOf(clientID string) string {
	found := w.callAsOthers(http.MethodGet, sim.Graph+"/v1.0/servicePrincipals?$filter=appId%20eq%20'"+clientID+"'", "")
	if principals := decode[core.Doc](w.t, found).Docs("value"); len(principals) > 0 {
		return principals[0].Str("id")
	}
	return ""
}

// withoutGraph is principalFor, for a profile whose commands must need nothing in Graph.
func (w *world) withoutGraph(s api.Spec, command string) sim.Credentials {
	permissions, err := w.client.Permissions(w.ctx, api.Input{Spec: s})
	require.NoError(w.t, err)
	require.Empty(w.t, permissions.Of(command).Graph, command)
	return w.principalFor(s, command)
}

// graphCallsSince lists the requests to Graph after the first n of the journal.
func (w *world) graphCallsSince(n int) (calls []string) {
	for _, r := range w.sim.Requests()[n:] {
		if strings.HasPrefix(sim.Graph, "https://"+r.Host) {
			calls = append(calls, r.Method+" "+r.Path)
		}
	}
	return calls
}

// failingByName is diagnose with no profile.
func (w *world) failingByName(s api.Spec) (failing []string) {
	diagnosis, err := api.Call[api.Diagnosis](w.ctx, w.client, api.WorkflowDoctor,
		api.Input{Spec: byName(s), NameOnly: true})
	require.NoError(w.t, err)
	for _, check := range diagnosis.Checks {
		if check.Health != api.Healthy {
			failing = append(failing, check.Subject+": "+check.Message)
		}
	}
	return failing
}

func renewingByName(s api.Spec) api.RotateInput {
	return api.RotateInput{Input: api.Input{Spec: byName(s), NameOnly: true}}
}

// renewing is a rotation with the default overlap, which it must not wait for.
func renewing(s api.Spec) api.RotateInput { return api.RotateInput{Input: api.Input{Spec: s}} }

func TestTheConsoleUsesAnExistingAppWithNoRightInGraph(t *testing.T) {
	w := newWorld(t)
	app := w.teamApp()
	s := w.public(app.vars(admin)...)
	builder, rotator, destroyer := w.withoutGraph(s, "up"), w.withoutGraph(s, "rotate"), w.withoutGraph(s, "destroy")
	hcpOf(s).Operators = []string{rotator.ObjectID}
	assert.ErrorContains(t, w.refusal(api.WorkflowApply, applying(s)), "there is no secret")

	first := app.renew()
	assert.ErrorContains(t, w.refusal(api.WorkflowApply, applying(s)), "Key Vault Secrets User")
	w.signInAs(builder)
	start := len(w.sim.Requests())
	require.NotEmpty(t, w.graphCallsSince(0), "the journal shows the identity team's own calls")
	assert.NotContains(t, fmt.Sprint(actions(w.preview(api.WorkflowUp, s).Changes)), "entra.")
	outputs := decode[api.AROHCPOutputs](t, w.up(s).Outputs)
	assert.Equal(t, app.clientID, outputs.EntraClientID)
	assert.Contains(t, outputs.EntraWebRedirectURIs, outputs.ConsoleURL+"/auth/callback")
	assert.Equal(t, []string{"http://localhost"}, outputs.EntraPublicRedirectURIs)
	assert.Len(t, w.objects("graph/applications"), 1)
	assert.Contains(t, w.inside("ArgoCD", "openshift-gitops").Str("spec.oidcConfig"), app.clientID)
	copies := w.consoleCopies(s)
	holds := func(password string) { t.Helper(); assert.Equal(t, password, w.agreed(copies)) }
	holds(first)
	assert.Empty(t, w.up(s).Changes)
	assert.Empty(t, w.diagnose(s))
	assert.Empty(t, w.failingByName(s))

	w.signInAs(rotator)
	assert.ErrorContains(t, w.failure(w.start(api.WorkflowRotateCredentials, renewingByName(s))), "only a profile names")
	assert.Contains(t, fmt.Sprint(w.succeed(api.WorkflowRotateCredentials, renewing(s)).Warnings), "no version that")
	app.store("some other secret of that team")
	assert.ErrorContains(t, w.failure(w.start(api.WorkflowRotateCredentials, renewing(s))), "does not sign in")
	holds(first)
	assert.Empty(t, w.graphCallsSince(start))
	second := app.renew()
	start = len(w.sim.Requests())
	theirs := slices.DeleteFunc(w.sim.Inventory(), func(o sim.Object) bool {
		return !strings.HasPrefix(o.Type, "graph/") && !strings.Contains(o.ID, "identity-kv")
	})
	assert.Empty(t, w.succeed(api.WorkflowRotateCredentials, renewing(s)).Warnings)
	holds(second)

	w.signInAs(destroyer)
	assert.Empty(t, w.preview(api.WorkflowDestroy, s).Warnings)
	assert.Empty(t, w.graphCallsSince(start))
	assert.Empty(t, w.destroy(byName(s)).Warnings)
	assert.Empty(t, describe("-", theirs, w.sim.Inventory()))
	assert.Empty(t, w.objects(resource.HCPClusterType))
}

func TestAClassicClusterSignsInAsAnExistingAppWithNoRightInGraph(t *testing.T) {
	w := newWorld(t)
	app := w.teamApp()
	first := app.renew()
	w.addSpoke()
	s := w.classicInSpoke(app.vars(w.providerObjectID(), "baseline=[]")...)
	builder, rotator := w.withoutGraph(s, "apply"), w.withoutGraph(s, "rotate")
	reader, destroyer := w.withoutGraph(s, "plan"), w.withoutGraph(s, "destroy")

	w.signInAs(builder)
	assert.ErrorContains(t, w.refusal(api.WorkflowApply, applying(w.classic(app.vars()...))), "az ad sp show")
	start := len(w.sim.Requests())
	result := w.apply(s)
	assert.Empty(t, result.Warnings)
	cluster := w.object(resource.AROClusterType).ID
	assert.Equal(t, app.clientID, decode[api.AROOutputs](t, result.Outputs).ClientID)
	assert.Equal(t, first, w.sim.ClientSecretOf(cluster))

	assert.Empty(t, w.graphCallsSince(start))
	second := app.renew()
	start = len(w.sim.Requests())
	w.signInAs(reader)
	plan := w.plan(s)
	assert.Empty(t, plan.Changes)
	assert.Empty(t, plan.Warnings)
	w.signInAs(w.withoutGraph(s, "doctor"))
	assert.Equal(t, []string{"client secret version"}, w.diagnose(s))
	assert.NotContains(t, fmt.Sprint(w.failingByName(s)), "client secret")
	w.signInAs(rotator)
	assert.ErrorContains(t, w.failure(w.start(api.WorkflowRotateCredentials, renewingByName(s))), "only a profile names")
	assert.Empty(t, w.succeed(api.WorkflowRotateCredentials, renewing(s)).Warnings)
	assert.Equal(t, second, w.sim.ClientSecretOf(cluster))
	assert.Len(t, w.passwordIDs(), 2, "the identity team revokes its own passwords")

	w.signInAs(destroyer)
	assert.Empty(t, w.preview(api.WorkflowDestroy, s).Warnings)
	assert.Empty(t, w.graphCallsSince(start))
	assert.Empty(t, w.destroy(byName(s)).Warnings)
	assert.Empty(t, w.objects(resource.AROClusterType))
	assert.Empty(t, w.objects(roleAssignmentType))
	assert.Len(t, live(w.objects("graph/applications")), 1)
}

func TestALiveClusterMovesFromSlipwaysAppToAnExistingOne(t *testing.T) {
	t.Parallel()
	for _, kind := range []clusterKind{hcpKind, aroKind} {
		t.Run(kind.name, func(t *testing.T) {
			w := newWorld(t)
			app := w.teamApp()
			app.renew()
			app.actAsReader("Application.ReadWrite.All")
			w.apply(kind.spec(w))
			s := kind.spec(w, app.vars()...)
			w.preview(api.WorkflowUp, s) // the later sagas allow for the move
			grants := len(w.objects(roleAssignmentType))

			assert.Contains(t, string(w.apply(s).Outputs), app.clientID)
			assert.Equal(t, app.clientID, field(w.object("graph/applications"), "appId"))
			assert.Empty(t, w.plan(s).Changes)
			if kind.name == aroKind.name {
				assert.Len(t, w.objects(roleAssignmentType), grants, "the old principal's grant goes")
			}
		})
	}
}
