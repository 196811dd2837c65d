package aro

import (
	"cmp"
	"context"
	"slices"

	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/azureclient"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/kinds/shared/azurekind"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/spec"
)

// observedCluster is the blueprint, and the cluster's live state.
type observedCluster struct {
	blueprint
	session *azureclient.Session
	live    azure.AROFacts
	// inOtherGroup says what follows from a network in another group, which the profile does not name.
	inOtherGroup planner.Findings
}

// newBlueprint is the blueprint with the facts that need no cloud.
func newBlueprint(request protocol.Request) blueprint {
	target, s := request.Run.Target, request.Spec.Body.(*api.AROSpec)
	return blueprint{
		Spec: s, Target: target, App: appOf(target), ProviderPrincipal: s.ResourceProviderObjectID,
		DiskEncryptionSet: resource.ID(s.DiskEncryptionSetID),
	}
}

func appOf(target api.Target) resource.AppRef { return azurekind.AppOf(target, "-cluster") }

// discover reads the cluster, which need not exist.
func (k kind) discover(ctx context.Context, request protocol.Request) (s observedCluster, err error) {
	s.blueprint = newBlueprint(request)
	if s.session, err = k.Clouds.Session(ctx, request.Run.Target); err != nil {
		return s, err
	}
	s.live, err = azure.ReadAROCluster(ctx, s.session, s.cluster().ID)
	s.Domain = cmp.Or(s.Spec.Domain, s.live.Domain, spec.ARODomain(s.Target))
	s.SecretID, s.LiveIdentities = s.live.SecretID, s.live.AROIdentities
	if s.Exists = !s.willBeCreated(); s.Exists {
		s.DiskEncryptionSet = cmp.Or(s.DiskEncryptionSet, s.live.DiskEncryptionSet)
		if given := request.Given.Body.(*api.AROSpec); given.MainProfile.SubnetID == "" {
			s.inOtherGroup = s.liveNetwork(given).TreatAsExisting(request)
		}
	}
	return s, err
}

// willBeCreated reports whether an apply would create the cluster.
func (s observedCluster) willBeCreated() bool {
	return s.live.State == "" || s.live.State == "Deleting" || s.live.NeverBuilt
}

// existingCluster is discover for the commands that need the cluster.
func (k kind) existingCluster(ctx context.Context, request protocol.Request) (observedCluster, error) {
	s, err := k.discover(ctx, request)
	if err == nil && s.live.State == "" {
		return s, azurekind.NotFound(request.Run.Target)
	}
	return s, err
}

func (k kind) existing(ctx context.Context, request protocol.Request) (driver.Existing, error) {
	b := newBlueprint(request)
	var named []resource.ID // the profile may not say that the cluster has these
	if name := request.Run.Saga; name == saga.Apply || name == saga.Destroy {
		named = []resource.ID{b.grantRecordID(), b.ownSecurityGroup()}
		s, _ := k.discover(ctx, request) // LookUp repeats a read that failed, and reports it
		identities := s.LiveIdentities.IDs()
		if len(identities) == 0 && (b.usesIdentities() || name == saga.Destroy && s.live.State == "") {
			identities = b.usualIdentities()
		}
		named = append(named,
			slices.DeleteFunc(identities, func(id resource.ID) bool { return !id.Under(b.group()) })...)
	}
	return k.LookUp(ctx, request, b.cluster().ID, b.resources, named...)
}

// clusterWithAPI is existingCluster for the commands that need the cluster to have an API.
func (k kind) clusterWithAPI(ctx context.Context, request protocol.Request) (observedCluster, error) {
	s, err := k.existingCluster(ctx, request)
	if err == nil && (s.live.ConsoleURL == "" || s.live.State == "Creating" || s.live.State == "Deleting") {
		return s, azurekind.NoAPI(s.live.State)
	}
	return s, err
}
