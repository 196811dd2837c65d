package azure

import (
	"context"
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

type identities struct {
	managed[resource.Identity, armmsi.Identity]
}

func newIdentities(clouds *cloud.Azure) identities {
	return identities{managed[resource.Identity, armmsi.Identity]{
		clouds: clouds, armType: resource.IdentityType,
		get: getIdentity, read: readIdentity, put: putIdentity, delete: deleteIdentity,
	}}
}

func getIdentity(ctx context.Context, s *cloud.Session, id resource.ID) (armmsi.Identity, error) {
	response, err := client(s, armmsi.NewUserAssignedIdentitiesClient).Get(ctx, groupOf(id), id.Name(), nil)
	return response.Identity, err
}

func readIdentity(want resource.Identity, live armmsi.Identity) view[resource.Identity] {
	return view[resource.Identity]{have: resource.Identity{Tracked: envelope(want.Tracked, live.Location, live.Tags)}, tags: live.Tags}
}

func putIdentity(ctx context.Context, s *cloud.Session, e edit[resource.Identity, armmsi.Identity]) error {
	body := armmsi.Identity{Location: &e.want.Location, Tags: e.tags}
	return only(client(s, armmsi.NewUserAssignedIdentitiesClient).CreateOrUpdate(ctx, groupOf(e.want.ID), e.want.ID.Name(), body, nil))
}

func deleteIdentity(ctx context.Context, s *cloud.Session, id resource.ID) error {
	return only(client(s, armmsi.NewUserAssignedIdentitiesClient).Delete(ctx, groupOf(id), id.Name(), nil))
}

// servicesOwn matches the name of a data-plane identity, and then a subject that ARO HCP itself federates with it.
var servicesOwn = regexp.MustCompile(`(?i)-dp-(disk-csi-driver|file-csi-driver|image-registry) system:serviceaccount:openshift-(cluster-csi-drivers|image-registry):`)

// Occupants are other people's federated credentials.
func (d identities) Occupants(ctx context.Context, run saga.Run, want resource.Identity) ([]driver.Occupant, error) {
	s, err := d.clouds.Session(ctx, run.Target)
	if err != nil {
		return nil, err
	}
	credentials, err := listFederatedCredentials(ctx, s, want.ID)
	if err != nil || len(credentials) == 0 {
		return nil, err
	}
	held, err := tagsAt(ctx, s, want.ID)
	if err != nil {
		return nil, err
	}
	var occupants []driver.Occupant
	for _, id := range credentials {
		if run.Owns(held.mark(id)) {
			continue
		}
		live, err := fetch(ctx, s, id, getFederatedCredential)
		if err != nil {
			return nil, err
		}
		if live != nil && !servicesOwn.MatchString(want.ID.Name()+" "+val(val(live.Properties).Subject)) {
			occupants = append(occupants, driver.Occupant{Address: string(id)})
		}
	}
	return occupants, nil
}

// IdentityClientID reads the ID by which a workload signs in as an identity. It is empty if there is no such identity.
func IdentityClientID(ctx context.Context, s *cloud.Session, id resource.ID) (string, error) {
	live, err := fetch(ctx, s, id, getIdentity)
	return val(val(val(live).Properties).ClientID), err
}

func identityPrincipal(ctx context.Context, s *cloud.Session, id resource.ID) (string, error) {
	live, err := fetch(ctx, s, id, getIdentity)
	return val(val(val(live).Properties).PrincipalID), err
}
