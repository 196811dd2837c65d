package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/secret"
)

// clientSecretTag holds the key ID of the password that the cluster has, and
// the run that sent it. It travels in the same request as the password.
const clientSecretTag = saga.MarkPrefix + "client-secret"

// ClientSecrets keeps the passwords that Slipway makes for a cluster's application. Its errors are classified.
type ClientSecrets interface {
	// List returns none if the application does not exist.
	List(context.Context, saga.Run, resource.AppRef) ([]ClientSecret, error)
	// Issue makes another one, labelled with the run. The value must not leave the activity.
	Issue(context.Context, saga.Run, resource.AppRef) (made ClientSecret, value string, err error)
	// Prove returns once a new one signs in every time, or with a Transient fault if it does not within an attempt.
	Prove(ctx context.Context, run saga.Run, made ClientSecret, value string) error
	Revoke(context.Context, saga.Run, resource.AppRef, []ClientSecret) error
}

// ClientSecret is what Entra tells of one password.
type ClientSecret struct {
	ClientID, KeyID string
	// Mark names the run that made it.
	Mark          saga.Mark
	Made, Expires time.Time
}

// AROHandler returns the driver of classic clusters.
func AROHandler(clouds *cloud.Azure, keys secret.Keyring, secrets ClientSecrets) driver.Handler {
	return driver.Handle(aroClusters{
		managed: managed[resource.AROCluster, aroModel]{
			clouds: clouds, armType: resource.AROClusterType, get: getAROCluster, read: readAROCluster, delete: deleteAROCluster,
		},
		keys: keys, secrets: secrets,
	}, classifyARO)
}

type aroClusters struct {
	managed[resource.AROCluster, aroModel]
	keys    secret.Keyring
	secrets ClientSecrets
}

func classifyARO(err error) *driver.Fault {
	fault := cloud.Classify(err)
	switch refusal := cloud.AsRefusal(err); {
	case refusal.Has("RequestNotAllowed") && refusal.Says("provisioningstate"):
		fault.Class = driver.Transient // another operation is running
	case refusal.Has("RequestNotAllowed"):
		fault.Cure = "The service will now only delete this cluster. Save what it holds, run `slipway destroy`, and apply again."
	case refusal.Has("ClusterResourceGroupAlreadyExists"):
		fault.Cure = "The service makes that group itself: set managed_resource_group_name to a name that is free."
	case refusal.Has("DuplicateDomain"):
		fault.Cure = "Set domain to a label that is free in the region."
	}
	return fault
}

// heldSecret reads clientSecretTag.
func heldSecret(cluster aroModel) (keyID, runID string) {
	value, _ := tags(cluster.Tags).get(clientSecretTag)
	keyID, runID, _ = strings.Cut(value, " ")
	return keyID, runID
}

// straysOf leaves out the secret that the cluster holds, and during a rotation's overlap all.
func straysOf(cluster aroModel, secrets []ClientSecret) []ClientSecret {
	if time.Now().Before(overlapEnd(cluster)) {
		return nil
	}
	held, _ := heldSecret(cluster)
	return slices.DeleteFunc(slices.Clone(secrets), func(s ClientSecret) bool { return s.KeyID == held })
}

func (d aroClusters) Observe(ctx context.Context, run saga.Run, want resource.AROCluster) (driver.Observation[resource.AROCluster], error) {
	seen := driver.Observation[resource.AROCluster]{Have: want}
	s, err := d.clouds.Session(ctx, run.Target)
	if err != nil {
		return seen, err
	}
	live, err := fetch(ctx, s, want.ID, getAROCluster)
	if err != nil {
		return seen, err
	}
	secrets, err := d.secrets.List(ctx, run, want.App)
	// Whoever may not read Entra can still plan, and takes the secret on trust.
	unread := err != nil && driver.Classifier(cloud.Classify).Classify(err).Denied
	if err != nil && !unread {
		return seen, err
	}
	if live == nil {
		if left := leftBehind(run, secrets); len(left) > 0 {
			seen.State, seen.Mark = driver.Remnant, &left[0].Mark
		}
		return seen, nil
	}

	v := readAROCluster(want, *live)
	seen = driver.Observation[resource.AROCluster]{
		State: stateOf(v.state), Have: v.have, Mark: v.tags.mark(want.ID), Detail: v.state, Unusable: neverBuilt(*live),
	}
	keyID, sentBy := heldSecret(*live)
	clientID := val(val(val(live.Properties).ServicePrincipalProfile).ClientID)
	// What this run sent is valid, whatever a lagging replica says.
	seen.Have.SecretValid = keyID != "" && (unread || sentBy == run.ID) || slices.ContainsFunc(secrets, func(s ClientSecret) bool {
		return s.KeyID == keyID && strings.EqualFold(s.ClientID, clientID) && s.Expires.After(time.Now())
	})
	seen.Have.StraySecrets = len(straysOf(*live, secrets))
	return seen, nil
}

// leftBehind picks the secrets that a run answers for when there is no cluster: its own, or for destroy all.
func leftBehind(run saga.Run, secrets []ClientSecret) []ClientSecret {
	return slices.DeleteFunc(slices.Clone(secrets), func(s ClientSecret) bool { return run.Saga != saga.Destroy && !run.Made(&s.Mark) })
}

func (d aroClusters) Put(ctx context.Context, run saga.Run, change driver.Change[resource.AROCluster]) (*saga.Operation, error) {
	want, seen := change.Want, change.Seen
	switch {
	case seen.Unusable && run.Made(seen.Mark):
		// The create failed for a passing reason. The wait that follows finds it gone, and asks again.
		return d.managed.Remove(ctx, run, seen)
	case seen.Unusable:
		return nil, driver.Fail("an earlier run's create has failed, and the service will now only delete the cluster", "Apply again, which replaces it.")
	case seen.State == driver.Ready && seen.Have.SecretValid && seen.Have.StraySecrets > 0:
		// Only a cluster at rest is sure to have let go of its earlier secret.
		if err := d.revokeStrays(ctx, run, want); err != nil {
			return nil, err
		}
		if seen.Have.StraySecrets = 0; len(driver.Diff(want, seen.Have, change.Restoring).Fields) == 0 {
			return nil, nil
		}
	}

	writer := d.managed
	writer.put = func(ctx context.Context, s *cloud.Session, e edit[resource.AROCluster, aroModel]) (err error) {
		var pullSecret []byte
		if e.creating && want.PullSecret != "" {
			if pullSecret, err = d.keys.Open(want.PullSecret); err != nil {
				return err
			}
		}
		var login *aroLogin
		if e.creating || want.SecretValid && !seen.Have.SecretValid {
			if login, err = d.issue(ctx, run, want.App, e); err != nil {
				return err
			}
		}
		return putAROCluster(ctx, s, e, login, string(pullSecret))
	}
	return writer.Put(ctx, run, change)
}

// issue makes a secret, and names it in the tags that go with it.
func (d aroClusters) issue(ctx context.Context, run saga.Run, app resource.AppRef, e edit[resource.AROCluster, aroModel]) (*aroLogin, error) {
	secrets, err := d.secrets.List(ctx, run, app)
	if err != nil {
		return nil, err
	}
	// Each try leaves one, so this run's older ones go. A request that carries a recent one may yet land.
	spent := slices.DeleteFunc(straysOf(e.live, secrets), func(s ClientSecret) bool {
		return !run.Made(&s.Mark) || time.Since(s.Made) < saga.AttemptTimeout
	})
	if err := d.secrets.Revoke(ctx, run, app, spent); err != nil {
		return nil, err
	}
	made, value, err := d.secrets.Issue(ctx, run, app)
	if err != nil {
		return nil, fmt.Errorf("making the cluster's client secret: %w", err)
	}
	e.tags[clientSecretTag] = new(made.KeyID + " " + run.ID)
	return &aroLogin{ClientID: &made.ClientID, ClientSecret: &value}, nil
}

func (d aroClusters) revokeStrays(ctx context.Context, run saga.Run, want resource.AROCluster) error {
	s, err := d.clouds.Session(ctx, run.Target)
	if err != nil {
		return err
	}
	live, err := getAROCluster(ctx, s, want.ID)
	if err != nil {
		return err
	}
	if state := text(val(live.Properties).ProvisioningState); stateOf(state) != driver.Ready {
		return driver.Faultf(driver.Transient, "it is %s", state)
	}
	secrets, err := d.secrets.List(ctx, run, want.App)
	if err != nil {
		return err
	}
	return d.secrets.Revoke(ctx, run, want.App, straysOf(live, secrets))
}

func (d aroClusters) Remove(ctx context.Context, run saga.Run, seen driver.Observation[resource.AROCluster]) (*saga.Operation, error) {
	switch seen.State {
	case driver.Busy:
		// A delete would be refused until the operation ends, which can outlast the patience for refusals.
		return &saga.Operation{}, nil
	case driver.Remnant:
		secrets, err := d.secrets.List(ctx, run, seen.Have.App)
		if err != nil {
			return nil, err
		}
		return nil, d.secrets.Revoke(ctx, run, seen.Have.App, leftBehind(run, secrets))
	}
	return d.managed.Remove(ctx, run, seen)
}

// Poll calls a finished operation lost, so that the cluster is read again and its strays are found.
func (d aroClusters) Poll(ctx context.Context, run saga.Run, handle string) (driver.Poll, error) {
	poll, err := d.managed.Poll(ctx, run, handle)
	poll.Lost = !poll.Running
	return poll, err
}
