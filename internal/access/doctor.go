package access

import (
	"cmp"
	"context"
	"fmt"

	"github.com/slipway/slipway/activities/openshift"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/blueprint"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

func (a Activities) sync(_ Issuer, ctx context.Context, request saga.Request) (string, error) {
	cluster, err := a.Clusters.Of(request.Run)
	if err != nil {
		return "", err
	}
	state, err := cluster.Sync(ctx, blueprint.RootApplication)
	return state, classify(err)
}

func (a Activities) diagnose(ctx context.Context, kind planner.Kind, request saga.Request) (d api.Diagnosis, err error) {
	if examiner, ok := kind.(Examiner); ok {
		if d, err = examiner.Examine(ctx, request); err != nil {
			return d, classify(err)
		}
	}
	if d.Target = request.Run.Target; request.Run.Access == "" {
		return d, nil
	}
	return d, classify(a.examineInside(ctx, kind, request, &d))
}

// examineInside checks the console, and the operators that the kind's bootstrap installs.
func (a Activities) examineInside(ctx context.Context, kind planner.Kind, request saga.Request, d *api.Diagnosis) error {
	cluster, err := a.Clusters.Of(request.Run)
	if err != nil {
		return err
	}
	request.Run.Saga, request.Mode = saga.Bootstrap, saga.Adopt // which names the objects, and reads no secret
	survey, err := kind.Survey(ctx, request)
	if err != nil {
		return err
	}
	lacks, err := cluster.Lacks(ctx, resource.Condition{Ref: blueprint.ConsoleOperator, Until: resource.Healthy})
	if err != nil {
		return err
	}
	d.Add(health(lacks), "console operator", cmp.Or(lacks, "available, and not degraded"),
		"Run `slipway external-auth`; a private cluster also needs `slipway private-dns`.")

	for _, wanted := range survey.Wanted {
		object, ok := wanted.(resource.Object)
		if !ok || object.Ref.Kind != "Subscription" {
			continue
		}
		condition := resource.Condition{Ref: object.Ref, Until: resource.Installed}
		if lacks, err = cluster.Lacks(ctx, condition); err != nil {
			return err
		}
		cure := fmt.Sprintf("See `oc -n %s describe subscription.operators %s`: a catalog without a valid pull secret is the usual cause.", condition.Ref.Namespace, condition.Ref.Name)
		if lacks == openshift.NotThere {
			lacks, cure = "it has no Subscription", "Run `slipway bootstrap`."
		}
		d.Add(health(lacks), "operator "+condition.Ref.Name, cmp.Or(lacks, "its CSV has succeeded"), cure)
	}

	switch state, err := cluster.Sync(ctx, blueprint.RootApplication); state {
	case "":
		return err
	case openshift.InSync:
		d.Add(api.Healthy, "root Application", state, "")
	default:
		d.Add(api.Ailing, "root Application", state, "See it in Argo CD, and check gitops_repo, gitops_revision and gitops_overlay.")
	}
	return nil
}

func health(lacks string) api.Health {
	if lacks != "" {
		return api.Unhealthy
	}
	return api.Healthy
}
