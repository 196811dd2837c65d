package arohcp

import (
	"context"
	"slices"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/azureclient"
	"github.com/slipway/slipway/internal/kinds/shared/azurekind"
	"github.com/slipway/slipway/internal/kinds/shared/bootstrap"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/spec"
)

// serviceProviders must be registered for the service's own use, whatever the profile holds.
var serviceProviders = []string{"Microsoft.Compute", "Microsoft.Storage"}

var appTypes = saga.TypesOf(resource.Application{}, resource.ServicePrincipal{})

// searchedByApply leaves out what only later sagas create, which apply's role need not read.
var searchedByApply = planner.Except(
	resource.PrivateZone{}, resource.ZoneLink{}, resource.ARecord{}, resource.SecurityRule{}, resource.JumpLogin{},
)

// expected is what apply wants if the cluster has the names that its spec derives.
func expected(request protocol.Request) planner.Desired {
	if request.Run.Saga != saga.Apply {
		return planner.Desired{}
	}
	b := newBlueprint(request)
	b.ChecksAccess = false // few plans do
	wanted := b.resources()
	return planner.Desired{
		Wanted: append(azurekind.Providers(wanted, serviceProviders...), wanted...), Search: searchedByApply,
	}
}

func (k kind) desiredForApply(ctx context.Context, request protocol.Request) (desired planner.Desired, err error) {
	s, err := k.discover(ctx, request)
	if err == nil {
		err = s.discoverForApply(ctx, request)
	}
	if err == nil {
		err = s.discoverNetwork(ctx, request)
	}
	if err != nil {
		return desired, err
	}
	if request.Mode == protocol.Adopt && s.cluster.State == "" {
		return desired, azurekind.NotFound(request.Run.Target)
	}
	grants, err := encryptionSetGrants(ctx, s.session, s.blueprint)
	if err == nil && (s.wantsOwnApp() || s.trustsOwnApp()) {
		s.Owners, err = k.ReadOwners(ctx, request.Run, s.App)
	}
	if err != nil {
		return desired, err
	}
	findings, err := s.discoverVaultForApply(ctx, k.SourcePrefixes)
	if err != nil {
		return desired, err
	}
	inVaults, err := s.leftInExistingVaults(ctx, request.Run)
	if err != nil {
		return desired, err
	}
	s.GrantedSecrets = s.secretsGrantedIn(inVaults)
	if s.Spec.VaultVisibility == private { // the profile may have moved to a central zone
		inVaults = append(inVaults, s.ownVaultZone()...)
	}
	grants = append(grants, inVaults...)
	desired = planner.Desired{
		Later:      bootstrap.LaterStages(s.cluster.State, s.cluster.APIURL == ""),
		Wanted:     s.resources(),
		Temporary:  s.temporary(),
		Search:     searchedByApply,
		Candidates: append(s.ownAppCandidates(s.App), grants...),
		// The steps for the vault's secrets say so themselves if they cannot be read.
		Optional: saga.TypesOf(resource.VaultSecret{}),
		Findings: planner.Findings{Warnings: s.upgrades},
	}
	desired.AccessAfter = string(s.clusterID())
	if !s.trustsOwnApp() {
		desired.Optional = append(desired.Optional, appTypes...)
	}
	desired.Add(findings)
	desired.Add(s.inOtherGroup)
	desired.Add(s.checkSettings(k.SourcePrefixes))
	if request.Options.CheckLaterSagas {
		desired.Add(s.checkLaterSagas(ctx, request))
	}
	if request.Mode == protocol.Converge {
		if err := s.offboardOperators(ctx, request.Run, &desired); err != nil {
			return desired, err
		}
		if err := k.planUpgrade(ctx, request, s, &desired); err != nil {
			return desired, err
		}
	}
	return azurekind.Register(ctx, s.session, desired, serviceProviders...)
}

// desiredForDestroy needs nothing of the spec but the cluster's name: it finds resources by their marks.
func (k kind) desiredForDestroy(ctx context.Context, request protocol.Request) (desired planner.Desired, err error) {
	s, err := k.discover(ctx, request)
	if azureclient.IsForbidden(err) {
		return planner.Desired{Unread: azureclient.Classify(err)}, nil
	} else if err != nil {
		return desired, err
	}
	inVaults, err := s.leftInExistingVaults(ctx, request.Run)
	if azureclient.IsForbidden(err) {
		desired.Unread = azureclient.Classify(err)
	} else if err != nil {
		return desired, err
	}
	if request.Mode == protocol.Converge {
		desired.Optional = saga.TypesOf(resource.JumpLogin{})
		if len(inVaults) == 0 { // only a vault of Slipway's takes its secrets with it
			desired.Optional = append(desired.Optional, saga.TypesOf(resource.VaultSecret{})...)
		}
	}
	none, recorded, err := s.hasNoApp(ctx)
	if err != nil {
		return desired, err
	}
	// The record has gone by the last plan, and the first has heeded it.
	if s.NoApp = recorded; none || request.Confirming {
		desired.Optional = append(desired.Optional, appTypes...)
	}
	app := appOf(s.Target)
	grants, err := encryptionSetGrants(ctx, s.session, s.blueprint)
	if err != nil {
		return desired, err
	}
	onNetwork, err := s.liveNetworkGrants(ctx)
	desired.Candidates = slices.Concat(s.ownAppCandidates(app), grants, onNetwork, inVaults,
		s.namedChildren(request.Given))
	desired.Searched = []string{azurekind.Searched(s.Target), "the subscription's soft-deleted vaults"}
	if s.ownAppCandidates(app) != nil {
		desired.Searched = append(desired.Searched, azurekind.SearchedApp(s.Target, app))
	}
	return desired, err
}

// namedChildren are the nested resources whose names are known, since a list of their parent may lag.
func (s *observedCluster) namedChildren(given api.Spec) (children []saga.Resource) {
	if s.ExistingVault == "" {
		children = append(children, resource.VaultKey{ID: s.etcdKeyID()})
		secrets := []resource.ID{s.secretID(ConsoleSecretName), s.jumpKeySecretID(), s.jumpHostKeySecretID()}
		if len(spec.Validate(given, spec.Full)) == 0 { // destroy takes a spec of which only the name is valid
			secrets = append(secrets, s.pullSecretID())
		}
		for _, id := range secrets {
			children = append(children, resource.VaultSecret{ID: id})
		}
	}
	if s.hasPrivateVault() {
		children = append(append(children, s.ownVaultZone()...),
			resource.ZoneGroup{Nested: resource.Nested{ID: s.zoneGroupID()}})
	}
	if s.isPrivate() && s.domain() != "" {
		children = append(children, s.privateDNS(s.privateNames(), nil, "", "", "")...)
	}
	return children
}
