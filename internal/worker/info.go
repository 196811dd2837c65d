package worker

import (
	"context"
	"encoding/json"
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/version"
)

// login is a cloud to sign in to, by a target that leads there.
type login struct {
	cloud  string
	target api.Target
}

// describe answers what a client needs to know of the workers.
func (w *wiring) describe(ctx context.Context, in api.WorkerInfoInput) (api.WorkerInfo, error) {
	ctx, stop := driver.Heartbeat(ctx)
	defer stop()
	info := api.WorkerInfo{Version: version.String(), PublicKey: w.keys.PublicKey(), Notice: w.notice}
	// Finding it may mean running the Azure CLI, which a cluster in another cloud should not wait for.
	if _, inAzure := in.Spec.Body.(api.AzureBody); inAzure || in.Spec.Body == nil {
		info.Subscription = w.clouds.DefaultSubscription(ctx)
	}
	if in.Spec.Body != nil {
		raw, err := json.Marshal(in.Spec)
		if err != nil {
			return info, err
		}
		target, err := w.planner.Identify(ctx, saga.Identification{Spec: raw})
		if err != nil {
			return info, err
		}
		info.Target = &target
	}
	for _, l := range w.logins {
		// A worker that is set up only for another cloud has no Azure login to check.
		unused := l.target.Kind == api.KindAROHCP && len(w.logins) > 1 && info.Subscription == "" && !w.hasAzureSettings()
		if in.CheckLogin && !unused {
			info.Logins = append(info.Logins, w.signIn(ctx, l))
		}
	}
	return info, nil
}

func (w *wiring) hasAzureSettings() bool {
	return slices.ContainsFunc([]string{
		"ARM_TENANT_ID", "AZURE_TENANT_ID", "ARM_CLIENT_ID", "AZURE_CLIENT_ID", "ARM_USE_MSI", "ARM_USE_CLI", "AZURE_TOKEN_CREDENTIALS",
	}, func(key string) bool { return w.getenv(key) != "" })
}

func (w *wiring) signIn(ctx context.Context, l login) api.Login {
	kind := w.planner.Kinds[l.target.Kind]
	target, err := kind.SignIn(ctx, l.target)
	result := api.Login{Cloud: l.cloud, Tenant: target.Tenant, Principal: target.Principal}
	if err != nil {
		fault := driver.Classifier(kind.Classify).Classify(err)
		result.Error = api.Finding{Message: fault.Message, Cure: fault.Cure}.String()
	}
	return result
}

// lockHolder says who has a cluster's lock, as the error of whoever wanted it.
func lockHolder(ctx context.Context, lock string) (*api.Error, error) {
	run, err := api.NewClient(activity.GetClient(ctx)).AttachRun(ctx, api.RunRef{WorkflowID: lock})
	if err != nil {
		return nil, err
	}
	holder, err := run.Info(ctx)
	target, _ := holder.Target()
	return api.BusyError(target, "", holder), err
}
