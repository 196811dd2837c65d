package cli

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/api"
)

// statusStepLines is how many lines status gives to steps.
const statusStepLines = 20

type status struct {
	api.RunInfo
	// Progress is set for an open run, if a worker answers.
	Progress *api.Progress `json:"progress,omitempty"`
	// Failure is how a run that did not succeed ended.
	Failure *api.Error `json:"failure,omitempty"`
	maintenance
}

func (a *app) statusCommand() *cobra.Command {
	cmd := a.runCommandOr(a.statusWithoutRun, &cobra.Command{
		Use:   "status [PROFILE]",
		Short: "Show the cluster's latest run, its credentials' ages, any pending revoke and its schedules",
		Example: `  slipway status clusters/public
  slipway status clusters/public --json | jq -r .status`,
	}, func(ctx context.Context, f *following) error {
		report, err := a.readStatus(ctx, f, true, a.warn)
		if err != nil {
			return err
		}
		return a.print(report, func() {
			a.showStatus(f, report)
			showMaintenance(a.out, report.maintenance, time.Now())
		})
	})
	return a.readsProfiles(cmd, a.statusOfFleet)
}

func (a *app) readStatus(ctx context.Context, f *following, askWorker bool, warn warnFunc) (status, error) {
	info, err := f.Info(ctx)
	if err != nil {
		return status{}, err
	}
	report := status{RunInfo: info}
	if !info.Open() {
		report.Failure, _ = api.AsError(f.Get(ctx, nil))
	} else if askWorker {
		progress, err := f.Progress(ctx)
		if askWorker = err == nil; askWorker {
			report.Progress = &progress
		} else if ctx.Err() == nil {
			warn([]api.Finding{{Message: pollErrorText(err)}})
		}
	}
	report.maintenance = a.readMaintenance(ctx, f.cluster, askWorker, warn)
	return report, ctx.Err()
}

// statusWithoutRun serves a cluster that has been quiet for longer than Temporal keeps runs.
func (a *app) statusWithoutRun(ctx context.Context, c *cluster, noRun error) error {
	report := a.readMaintenance(ctx, c, true, a.warn)
	if report.empty() {
		return noRun
	}
	return a.print(report, func() {
		a.out.line("Temporal has no run of %s.", c.target.Cluster())
		showMaintenance(a.out, report, time.Now())
	})
}

// runRows say which run it is, and how it stands.
func (a *app) runRows(run api.RunInfo) [][]string {
	rows := [][]string{
		{"Run", describeRun(run)},
		{"Status", statusText(a.out, run) + " after " + span(runTime(run))},
		{"ID", oneLine(run.WorkflowID)},
	}
	if link := a.server.link(run.RunRef); link != "" {
		rows = append(rows, []string{"Web UI", link})
	}
	return rows
}

func (a *app) showStatus(f *following, report status) {
	p, now := a.out, time.Now()
	p.table(a.runRows(report.RunInfo))
	if progress := report.Progress; progress != nil {
		p.line("\n%s", headline(p, *progress, runTime(report.RunInfo)))
		for _, line := range stepLines(p, progress.Steps, now, statusStepLines) {
			p.line("%s", line)
		}
	}
	switch {
	case report.Failure != nil:
		p.line("\n%s", sanitize(report.Failure.Error()))
	case report.Progress != nil && report.Progress.Hold != nil:
		p.line("\n%s", sanitize(heldError(f, *report.Progress.Hold).Error()))
	case report.Hold != "":
		p.line("\nIt is held because: %s", oneLine(report.Hold))
	}
}

func statusText(p *printer, run api.RunInfo) string {
	look := map[api.RunStatus]style{api.RunRunning: cyan, api.RunHeld: yellow, api.RunSucceeded: green}
	text := p.paint(cmp.Or(look[run.Status], red), string(run.Status))
	if run.Outcome != "" {
		text += " (" + oneLine(words(run.Outcome)) + ")"
	}
	return text
}

func runTime(run api.RunInfo) time.Duration { return cmp.Or(run.Ended, time.Now()).Sub(run.Started) }

type listedCluster struct {
	api.ClusterSummary
	// Exists is false for a cluster that only Temporal knows of: one about to be built, or whose last run failed.
	Exists bool         `json:"exists"`
	Run    *api.RunInfo `json:"run,omitempty"`
}

type listing struct {
	Subscription string          `json:"subscription"`
	Clusters     []listedCluster `json:"clusters"`
}

func (a *app) listCommand() *cobra.Command {
	var (
		cloud, subscription string
		all                 bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List a subscription's clusters, each with its latest run; with --all, every cluster",
		Example: `  slipway list
  slipway list --all
  slipway list --subscription "$SUBSCRIPTION" --json`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, _, err := a.worker(cmd.Context(), api.WorkerInfoInput{})
			if err != nil {
				return err
			}
			if all {
				return a.listAll(cmd.Context(), client)
			}
			list, err := listClusters(cmd.Context(), client, cloud, subscription)
			if err != nil {
				return err
			}
			return a.print(list, func() { showListing(a.out, list) })
		},
	}
	cmd.Flags().StringVar(&cloud, "cloud", "", "the `name` of one of the worker's clouds (default: its default one)")
	cmd.Flags().StringVar(&subscription, "subscription", "",
		"the `ID` of a subscription or an OpenStack project (default: ARM_SUBSCRIPTION_ID, else the worker's)")
	cmd.Flags().BoolVar(&all, "all", false,
		"every cloud and subscription that the workers can see, with versions, drift and credentials")
	cmd.MarkFlagsMutuallyExclusive("all", "cloud")
	cmd.MarkFlagsMutuallyExclusive("all", "subscription")
	return cmd
}

func listClusters(ctx context.Context, client *api.Client, cloud, subscription string) (listing, error) {
	in := api.ListInput{Cloud: cloud, SubscriptionID: cmp.Or(subscription, os.Getenv("ARM_SUBSCRIPTION_ID"))}
	marked, err := client.List(ctx, in)
	if err != nil {
		return listing{}, err
	}
	if in.SubscriptionID != subscription { // the variable says nothing about OpenStack
		more, err := client.List(ctx, api.ListInput{Cloud: cloud, Kind: api.KindOpenStack})
		if err != nil {
			return listing{}, err
		}
		// An older worker ignores the kind.
		marked.Clusters = append(marked.Clusters, slices.DeleteFunc(more.Clusters, func(c api.ClusterSummary) bool {
			return c.Target.Kind != api.KindOpenStack
		})...)
	}
	places := map[string]bool{marked.Subscription: true}
	for _, c := range marked.Clusters {
		places[c.Target.Subscription] = true
	}
	var runs []api.RunInfo
	for place := range places {
		latest, err := client.LatestRuns(ctx, place)
		if err != nil {
			return listing{}, err
		}
		runs = append(runs, latest...)
	}
	return merge(marked, runs), nil
}

// merge joins what the cloud holds with the runs in Temporal. A cluster that
// is not in the cloud is listed only while its last run is open or has failed.
func merge(marked api.Clusters, runs []api.RunInfo) listing {
	byLock := map[string]listedCluster{}
	for _, summary := range marked.Clusters {
		byLock[summary.Target.WorkflowID()] = listedCluster{ClusterSummary: summary, Exists: true}
	}
	for _, run := range runs {
		entry, exists := byLock[run.WorkflowID]
		if !exists {
			target, ok := run.Target()
			if !ok || run.Status == api.RunSucceeded {
				continue
			}
			entry.Target = target
		}
		entry.Run = &run
		byLock[run.WorkflowID] = entry
	}
	list := listing{Subscription: marked.Subscription, Clusters: []listedCluster{}}
	for _, lock := range slices.Sorted(maps.Keys(byLock)) {
		list.Clusters = append(list.Clusters, byLock[lock])
	}
	return list
}

func showListing(p *printer, list listing) {
	if len(list.Clusters) == 0 {
		p.line("Subscription %s has no cluster that Slipway manages.", list.Subscription)
		return
	}
	rows := [][]string{{"NAME", "KIND", "GROUP", "LOCATION", "LATEST RUN", "STARTED", "TTL"}}
	for _, c := range list.Clusters {
		location, run, started := oneLine(c.Location), "-", "-"
		if !c.Exists {
			location = "(not in the cloud)"
		}
		if c.Run != nil {
			run, started = workflowWords(c.Run.Workflow)+" "+statusText(p, *c.Run), clock(c.Run.Started)
		}
		rows = append(rows, []string{
			oneLine(c.Target.Name), cmp.Or(oneLine(string(c.Target.Kind)), "-"), oneLine(c.Target.Group),
			location, run, started, ttlText(p, c.ClusterSummary, time.Now()),
		})
	}
	p.table(rows)
}
