package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/api"
)

// listLag is how long Azure's list may miss a new cluster.
const listLag = 30 * time.Minute

// overview is the document of "list --all": the cloud's api.Overview, with what Temporal knows.
type overview struct {
	Subscriptions []string      `json:"subscriptions"`
	Clusters      []overviewRow `json:"clusters"`
	Unread        []api.Finding `json:"unread,omitempty"`
}

type overviewRow struct {
	api.ClusterOverview
	// Exists is false for a cluster that only Temporal knows of.
	Exists     bool          `json:"exists"`
	Run        *api.RunInfo  `json:"run,omitempty"`
	DriftCheck *api.Schedule `json:"drift_check,omitempty"`
}

func (a *app) listAll(ctx context.Context, client *api.Client) error {
	cloud, err := client.ListAll(ctx)
	if err != nil {
		return err
	}
	runs, err := client.LatestRuns(ctx, "")
	if err != nil {
		return err
	}
	now := time.Now()
	all := overview{Subscriptions: cloud.Subscriptions, Clusters: overviewRows(cloud, runs, now), Unread: cloud.Unread}
	if err := addDriftChecks(ctx, client, all.Clusters); err != nil {
		return err
	}
	if err := a.print(all, func() { showOverview(a.out, all, now) }); err != nil {
		return err
	}

	var warnings fleetWarnings
	for _, row := range all.Clusters {
		warnings.add(row.Target.Name, row.Unread)
	}
	a.warn(warnings.merged())
	if len(all.Unread) > 0 {
		a.exitCode = 1
		a.log.line("%sthe list may lack clusters, since these could not be read:", a.log.paint(red, "Error: "))
	}
	for _, place := range all.Unread {
		a.log.line("  - %s", oneLine(place.String()))
	}
	return nil
}

// overviewRows joins the cloud's clusters with their runs. One that the cloud does not list has a row if its
// last run is open or has failed, or if the list may be hiding it.
func overviewRows(cloud api.Overview, runs []api.RunInfo, now time.Time) []overviewRow {
	latest, listed := map[string]*api.RunInfo{}, map[string]bool{}
	for _, run := range runs {
		latest[run.WorkflowID] = &run
	}
	rows := []overviewRow{}
	for _, cluster := range cloud.Clusters {
		lock := cluster.Target.WorkflowID()
		rows, listed[lock] = append(rows, overviewRow{ClusterOverview: cluster, Exists: true, Run: latest[lock]}), true
	}
	for _, run := range runs {
		target, ok := run.Target()
		removed := run.Workflow == api.WorkflowDestroy || run.Workflow == api.WorkflowRelease
		hidden := !removed &&
			(now.Sub(run.Ended) < listLag || !slices.Contains(cloud.Subscriptions, target.Subscription))
		if ok && !listed[run.WorkflowID] && (run.Status != api.RunSucceeded || hidden) {
			row := overviewRow{Run: &run}
			row.Target = target
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b overviewRow) int {
		return strings.Compare(a.Target.Cluster(), b.Target.Cluster())
	})
	return rows
}

func addDriftChecks(ctx context.Context, client *api.Client, rows []overviewRow) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(api.DefaultParallel)
	for i := range rows {
		reads.Go(func() error {
			schedules, err := client.Schedules(ctx, rows[i].Target)
			rows[i].DriftCheck = driftCheckOf(schedules)
			return err
		})
	}
	return reads.Wait()
}

func driftCheckOf(schedules []api.Schedule) *api.Schedule {
	for _, schedule := range schedules {
		if schedule.Name == api.DriftSchedule {
			return &schedule
		}
	}
	return nil
}

func showOverview(p *printer, all overview, now time.Time) {
	rows := [][]string{{
		"NAME", "KIND", "SUBSCRIPTION", "GROUP", "LOCATION", "VERSION", "POOLS", "LATEST RUN", "DRIFT", "CREDENTIAL",
		"TTL",
	}}
	for _, c := range all.Clusters {
		cell := func(part, text string) string {
			if slices.ContainsFunc(c.Unread, func(f api.Finding) bool { return f.Subject == part }) {
				return p.paint(yellow, "unread")
			}
			return cmp.Or(text, "-")
		}
		location, version := oneLine(c.Location), ""
		if !c.Exists {
			location = "(not listed)"
		}
		ttl := ttlText(p, c.ClusterSummary, now)
		if c.NoTimer {
			ttl += p.paint(yellow, " (no timer)")
		}
		if c.ControlPlane != nil {
			version = versionText(*c.ControlPlane)
		}
		rows = append(rows, []string{
			oneLine(c.Target.Name), cmp.Or(oneLine(string(c.Target.Kind)), "-"),
			oneLine(strings.TrimPrefix(c.Target.Cloud+"/"+c.Target.Subscription, "/")), oneLine(c.Target.Group),
			location, cell(api.UnreadVersions, version), cell(api.UnreadVersions, poolsText(c.NodePools)),
			latestRunText(p, c.Run, now), driftText(p, c.DriftCheck, now),
			cell(api.UnreadCredentials, expiryText(p, c.SoonestExpiry, now)), cell(api.UnreadTTL, ttl),
		})
	}
	if len(all.Clusters) > 0 {
		p.table(rows)
		p.blank()
	}
	for _, c := range all.Clusters {
		if c.Run != nil && c.Run.Hold != "" {
			p.line("%s is held because: %s", oneLine(c.Target.Name), oneLine(c.Run.Hold))
		}
	}
	p.line("Clusters: %d. Subscriptions and projects read: %d.", len(all.Clusters), len(all.Subscriptions))
}

// versionText shows what runs, and any version that is wanted but does not run yet.
func versionText(version api.RunningVersion) string {
	text := cmp.Or(strings.Join(version.Active, "+"), "?")
	if version.Wanted != "" && !slices.ContainsFunc(version.Active, func(active string) bool {
		return strings.HasPrefix(active+".", version.Wanted+".")
	}) {
		text += "->" + version.Wanted
	}
	return oneLine(text)
}

// poolsText names the pools only if their versions differ.
func poolsText(pools map[string]api.RunningVersion) string {
	groups := groupBy(slices.Sorted(maps.Keys(pools)), func(name string) string { return versionText(pools[name]) })
	var parts []string
	for _, names := range groups {
		if len(groups) == 1 {
			return versionText(pools[names[0]])
		}
		parts = append(parts, oneLine(strings.Join(names, ","))+"="+versionText(pools[names[0]]))
	}
	return strings.Join(parts, " ")
}

func latestRunText(p *printer, run *api.RunInfo, now time.Time) string {
	if run == nil {
		return "-"
	}
	return fmt.Sprintf("%s %s, %s ago", workflowWords(run.Workflow), statusText(p, *run),
		days(now.Sub(run.Started)))
}

func driftText(p *printer, check *api.Schedule, now time.Time) string {
	switch {
	case check == nil:
		return "-"
	case check.Last == nil:
		return "not checked yet"
	}
	result := p.paint(green, "none")
	switch last := check.Last; {
	case last.Status == "":
		result = "no longer kept"
	case last.Status != api.RunSucceeded:
		result = "check " + statusText(p, last.RunInfo)
	case len(last.Drift) > 0:
		result = p.paint(yellow, fmt.Sprintf("drift in %d", len(last.Drift)))
	}
	return result + ", " + days(now.Sub(check.Last.Started)) + " ago"
}

func expiryText(p *printer, credential *api.CredentialAge, now time.Time) string {
	switch {
	case credential == nil:
		return "-"
	case credential.Expires.Before(now):
		return p.paint(red, oneLine(string(credential.Name))+" has expired")
	}
	return oneLine(string(credential.Name)) + " expires in " + days(credential.Expires.Sub(now))
}
