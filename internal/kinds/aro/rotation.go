package aro

import (
	"context"
	"slices"

	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/activities/entra"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/rotation"
	"github.com/slipway/slipway/internal/saga"
)

// secrets lists the passwords of a cluster that must exist. held is the index of the one that it has, or -1.
func (k Kind) secrets(ctx context.Context, request saga.Request) (s site, all []azure.ClientSecret, held int, err error) {
	if s, err = k.existing(ctx, request); err == nil {
		all, err = entra.ClientSecrets{Clouds: k.Clouds}.List(ctx, request.Run, s.App)
	}
	return s, all, slices.IndexFunc(all, func(secret azure.ClientSecret) bool { return secret.KeyID == s.live.SecretID }), err
}

func (k Kind) surveyRotation(ctx context.Context, request saga.Request) (survey planner.Survey, err error) {
	chosen, err := saga.OptionsOf[saga.Rotation](request)
	if err != nil {
		return survey, err
	}
	s, secrets, held, err := k.secrets(ctx, request)
	switch {
	case err != nil:
		return survey, err
	case s.live.SecretID == "" || s.live.NeverBuilt:
		survey.Refuse(string(api.PrincipalCredential), "the cluster does not run with an application of Slipway's yet", "Run `slipway apply` first.")
		return survey, nil
	case chosen.Stage == api.StageDeliver:
		survey.Wanted = []saga.Resource{resource.AROClientSecret{Cluster: s.Cluster().ID, App: s.App, MadeBy: request.Run.ID, Overlap: chosen.Overlap}}
		return survey, nil
	}
	for i, secret := range secrets {
		old := rotation.Retiree{Resource: resource.OldAROClientSecret{App: s.App, KeyID: secret.KeyID}, OverlapEnds: s.live.OverlapEnds}
		// Only a cluster at rest is sure to have let go of its earlier secret.
		if s.live.State != "Succeeded" {
			old.HeldBy = "the cluster, whose state is " + s.live.State + ", perhaps"
		}
		if i != held {
			rotation.Revoke(&survey, chosen, old)
		}
	}
	return survey, nil
}

// CredentialAges implements rotation.Rotator.
func (k Kind) CredentialAges(ctx context.Context, request saga.Request) ([]api.CredentialAge, error) {
	_, secrets, held, err := k.secrets(ctx, request)
	if held < 0 {
		return nil, err
	}
	return []api.CredentialAge{{Name: api.PrincipalCredential, Created: secrets[held].Made, Expires: secrets[held].Expires}}, nil
}
