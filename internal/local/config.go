package local

import (
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"

	"github.com/slipway/slipway/internal/local/loopback"
)

const (
	clusterName = "active"
	storeName   = "sqlite"
	// noLimit is a rate that SQLite will never reach.
	noLimit = 100_000
)

// ports are all that the server listens on. Nexus needs the HTTP one.
type ports struct{ frontend, http, history, matching, worker int }

func choosePorts(frontend int) (ports, error) {
	p := ports{frontend: frontend}
	for _, port := range []*int{&p.frontend, &p.http, &p.history, &p.matching, &p.worker} {
		var err error
		if *port, err = loopback.Port(*port); err != nil {
			return ports{}, err
		}
	}
	return p, nil
}

func (p ports) services() map[primitives.ServiceName]config.RPC {
	return map[primitives.ServiceName]config.RPC{
		primitives.FrontendService: {BindOnIP: loopback.Host, GRPCPort: p.frontend, HTTPPort: p.http},
		primitives.HistoryService:  {BindOnIP: loopback.Host, GRPCPort: p.history},
		primitives.MatchingService: {BindOnIP: loopback.Host, GRPCPort: p.matching},
		primitives.WorkerService:   {BindOnIP: loopback.Host, GRPCPort: p.worker},
	}
}

func (p ports) hosts() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{}
	for name, rpc := range p.services() {
		hosts[name] = static.SingleLocalHost(loopback.Address(rpc.GRPCPort))
	}
	return hosts
}

func staticConfig(database *config.SQL, p ports) *config.Config {
	services := map[string]config.Service{}
	for name, rpc := range p.services() {
		services[string(name)] = config.Service{RPC: rpc}
	}
	return &config.Config{
		Global:   config.Global{Membership: config.Membership{BroadcastAddress: loopback.Host}},
		Services: services,
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{storeName: {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{clusterName: {
				Enabled:                true,
				InitialFailoverVersion: 1,
				RPCAddress:             loopback.Address(p.frontend),
				HTTPAddress:            loopback.Address(p.http),
			}},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		PublicClient: config.PublicClient{
			HostPort: loopback.Address(p.frontend), HTTPHostPort: loopback.Address(p.http),
		},
	}
}

func dynamicConfig() dynamicconfig.StaticClient {
	settings := dynamicconfig.StaticClient{
		// The only call that the server would make to another machine.
		dynamicconfig.EnableServerVersionCheck.Key(): false,
		// Waits poll by retrying, from 50 ms up; by default a timer may fire a second late.
		dynamicconfig.TimerProcessorMaxTimeShift.Key(): 50 * time.Millisecond,
		// The server takes three reads of one second's timers for a stuck queue, and saves its state each time.
		// With the short shift above, it reads that often all the time.
		dynamicconfig.QueueReaderStuckCriticalAttempts.Key(): 0,
		// A starved server can drop the notice that a run has ended. Whoever waits for the result then hears of it only
		// when the long poll expires, by default after 20 s.
		dynamicconfig.HistoryLongPollExpirationInterval.Key(): 2 * time.Second,
		// Subscriptions take turns when tasks queue.
		dynamicconfig.MatchingEnableFairness.Key(): true,
		// With several partitions, a new worker's first polls can miss the one that has the task.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		// A new search attribute or Nexus endpoint is usable at once.
		dynamicconfig.ForceSearchAttributesCacheRefreshOnRead.Key(): true,
		dynamicconfig.RefreshNexusEndpointsMinWait.Key():            time.Millisecond,
	}
	for _, rate := range []dynamicconfig.GenericSetting{
		dynamicconfig.FrontendRPS,
		dynamicconfig.FrontendMaxNamespaceRPSPerInstance,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance,
		dynamicconfig.FrontendPersistenceMaxQPS,
		dynamicconfig.HistoryRPS,
		dynamicconfig.HistoryPersistenceMaxQPS,
		dynamicconfig.MatchingRPS,
		dynamicconfig.MatchingPersistenceMaxQPS,
		// At their default of 20 a second, these would put 50 ms between one step and the next.
		dynamicconfig.TimerProcessorMaxPollRPS,
		dynamicconfig.TransferProcessorMaxPollRPS,
		dynamicconfig.VisibilityProcessorMaxPollRPS,
	} {
		settings[rate.Key()] = noLimit
	}
	// A queue keeps its finished tasks until its next checkpoint, by default for 30 s, and scans them all at each read.
	for _, interval := range []dynamicconfig.GenericSetting{
		dynamicconfig.TimerProcessorUpdateAckInterval,
		dynamicconfig.TransferProcessorUpdateAckInterval,
	} {
		settings[interval.Key()] = 2 * time.Second
	}
	// The server caches a setting by its address, and a bare value would get a new one at each read.
	for key, value := range settings {
		settings[key] = []dynamicconfig.ConstrainedValue{{Value: value}}
	}
	return settings
}
