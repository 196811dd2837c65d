package openshift

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/health"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// UpgradeHandlers returns the drivers of the steps that prepare an upgrade.
func UpgradeHandlers(clusters *Clusters) []driver.Handler {
	return []driver.Handler{
		driver.Handle(upgradeChecks{clusters: clusters}, Classify),
		driver.Handle(adminAcks{clusters: clusters}, Classify),
	}
}

// neverRemoved completes the driver of a change to something that belongs to the cluster.
type neverRemoved[R saga.Resource] struct{}

func (neverRemoved[R]) Remove(context.Context, saga.Run, driver.Observation[R]) (*saga.Operation, error) {
	return nil, driver.Faultf(driver.Retained, "it is part of the cluster")
}

// onlyAwaited completes the driver of something that is only ever Busy or Ready.
type onlyAwaited[R saga.Resource] struct{ neverRemoved[R] }

func (onlyAwaited[R]) Put(context.Context, saga.Run, driver.Change[R]) (*saga.Operation, error) {
	return nil, nil
}

// checkedInRun keeps a wait in every plan.
const checkedInRun = "it must first pass a check during the run"

// planning reports whether a read is for a plan, which cannot see the cluster as the earlier steps will leave it.
func planning(ctx context.Context) bool { return driver.SharesReads(ctx) }

func describeProblems(report health.Report) string {
	var texts []string
	for _, check := range report.Problems() {
		texts = append(texts, check.Subject+": "+strings.TrimSuffix(check.Message, "."))
	}
	return strings.Join(texts, "; ")
}

type upgradeChecks struct {
	onlyAwaited[resource.UpgradeCheck]
	clusters *Clusters
}

func (d upgradeChecks) Observe(
	ctx context.Context, run saga.Run, want resource.UpgradeCheck,
) (driver.Observation[resource.UpgradeCheck], error) {
	seen := driver.Observation[resource.UpgradeCheck]{State: driver.Busy, Have: want, Detail: checkedInRun}
	if planning(ctx) {
		return seen, nil
	}
	cluster, err := d.clusters.Of(run)
	if err != nil {
		return seen, err
	}
	var report health.Report
	if err = cluster.CheckHealth(ctx, Gate{Hosted: want.Hosted}, &report); err == nil {
		err = cluster.CheckUpgrade(ctx, Upgrade{Hosted: want.Hosted, Stream: want.Stream, Drains: want.Drains}, &report)
	}
	if err == nil {
		err = missingAcknowledgement(report)
	}
	if seen.Detail = describeProblems(report); seen.Detail == "" {
		seen.State = driver.Ready
	}
	return seen, err
}

// missingAcknowledgement is the one problem that no wait cures.
func missingAcknowledgement(report health.Report) error {
	for _, check := range report.Problems() {
		if strings.HasPrefix(check.Subject, string(health.Acknowledgement)) {
			return driver.Fail(check.Subject+": "+check.Message, check.Cure)
		}
	}
	return nil
}

type adminAcks struct {
	neverRemoved[resource.AdminAcks]
	clusters *Clusters
}

func (d adminAcks) Observe(
	ctx context.Context, run saga.Run, want resource.AdminAcks,
) (driver.Observation[resource.AdminAcks], error) {
	seen := driver.Observation[resource.AdminAcks]{State: driver.Ready, Have: want}
	if seen.Have.Given = nil; planning(ctx) && run.Access == "" {
		return seen, nil
	}
	cluster, err := d.clusters.Of(run)
	if err != nil {
		return seen, err
	}
	live, err := cluster.get(ctx, resource.AdminAcksRef)
	for _, key := range want.Keys {
		if textAt(live, "data", key) == "true" {
			seen.Have.Given = append(seen.Have.Given, key)
		}
	}
	return seen, err
}

func (d adminAcks) Put(
	ctx context.Context, run saga.Run, change driver.Change[resource.AdminAcks],
) (*saga.Operation, error) {
	cluster, err := d.clusters.Of(run)
	if err != nil {
		return nil, err
	}
	data := map[string]*string{}
	for _, key := range change.Want.Keys {
		if data[key] = nil; slices.Contains(change.Want.Given, key) {
			data[key] = new("true")
		}
	}
	return nil, cluster.merge(ctx, resource.AdminAcksRef, map[string]any{"data": data})
}
