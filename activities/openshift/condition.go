package openshift

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

type conditions struct{ clusters *Clusters }

func (d conditions) Observe(ctx context.Context, run saga.Run, want resource.Condition) (driver.Observation[resource.Condition], error) {
	seen := driver.Observation[resource.Condition]{State: driver.Ready, Have: want}
	cluster, err := d.clusters.Of(run)
	if err != nil {
		return seen, err
	}
	if seen.Detail, err = cluster.Lacks(ctx, want); seen.Detail != "" {
		seen.State = driver.Busy
	}
	return seen, err
}

// Put and Remove have nothing to write: a condition is only ever Busy or Ready.
func (conditions) Put(context.Context, saga.Run, driver.Change[resource.Condition]) (*saga.Operation, error) {
	return nil, nil
}

func (conditions) Remove(context.Context, saga.Run, driver.Observation[resource.Condition]) (*saga.Operation, error) {
	return nil, nil
}

// NotThere is what Lacks says of an object that is absent.
const NotThere = "it does not exist"

// Lacks says why a condition does not hold. It is empty if it does.
func (c *Cluster) Lacks(ctx context.Context, condition resource.Condition) (string, error) {
	live, err := c.get(ctx, condition.Ref)
	if live == nil {
		return NotThere, err
	}
	switch condition.Until {
	case resource.Established:
		return unless(live, "Established", "True"), nil
	case resource.Available:
		return cmp.Or(unless(live, "Available", "True"), rollout(live)), nil
	case resource.Healthy:
		return cmp.Or(unless(live, "Degraded", "False"), unless(live, "Available", "True")), nil
	case resource.Installed:
		return c.installation(ctx, live)
	}
	return "", nil
}

func statusCondition(live *unstructured.Unstructured, name string) *unstructured.Unstructured {
	for _, condition := range itemsAt(live, "status", "conditions") {
		if textAt(condition, "type") == name {
			return condition
		}
	}
	return nil
}

// unless describes a status condition that is not as wanted.
func unless(live *unstructured.Unstructured, name, want string) string {
	condition := statusCondition(live, name)
	if textAt(condition, "status") == want {
		return ""
	}
	return withMessage(name+" is "+cmp.Or(textAt(condition, "status"), "not reported yet"), textAt(condition, "message"))
}

func withMessage(state, message string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %.500s", state, message), ": ")
}

// rollout describes a Deployment that still runs pods of an older template.
func rollout(deployment *unstructured.Unstructured) string {
	count := func(name string) int64 { return numberAt(deployment, "status", name) }
	updated := count("updatedReplicas")
	if count("observedGeneration") < numberAt(deployment, "metadata", "generation") || updated < count("replicas") || count("availableReplicas") < updated {
		return "it is rolling out"
	}
	return ""
}

func (c *Cluster) installation(ctx context.Context, subscription *unstructured.Unstructured) (string, error) {
	csv, err := c.csvOf(ctx, subscription, "installedCSV")
	if csv == nil {
		if failure := statusCondition(subscription, "ResolutionFailed"); textAt(failure, "status") == "True" {
			return withMessage("OLM cannot resolve it", textAt(failure, "message")), err
		}
		return "OLM has not installed it yet", err
	}
	if phase := textAt(csv, "status", "phase"); phase != "Succeeded" {
		return withMessage(csv.GetName()+" is "+cmp.Or(phase, "Pending"), textAt(csv, "status", "message")), nil
	}
	return "", nil
}
