package metrics

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/slipway/slipway/api"
)

// memory is how long a sighting is reported. Another worker may since have destroyed the cluster.
const memory = 48 * time.Hour

var expiryMetric = prometheus.NewDesc("slipway_credential_expiry_timestamp_seconds",
	"When a cluster's credential expires, as this worker last saw it.", []string{"target", "credential"}, nil)

type credential struct{ target, name string }

type sighting struct{ at, expires time.Time }

// expiries reports the credentials that results have lately named.
type expiries struct {
	now  func() time.Time
	mu   sync.Mutex
	seen map[credential]sighting
}

// learn takes what an activity's result says of a cluster's credentials.
func (e *expiries) learn(target api.Target, result any) {
	switch result := result.(type) {
	case api.Diagnosis:
		for _, check := range result.Checks {
			e.note(target, check.Subject, check.Expires)
		}
	case api.Outputs:
		var outputs api.OpenStackOutputs
		if target.Kind == api.KindOpenStack && json.Unmarshal(result, &outputs) == nil {
			expires, _ := time.Parse(time.RFC3339, outputs.CredentialExpiresAt) // empty if it never does
			e.note(target, "application credential", expires)
		}
	}
}

func (e *expiries) note(target api.Target, name string, expires time.Time) {
	if expires.IsZero() {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.seen[credential{target.Cluster(), name}] = sighting{e.now(), expires}
}

func (e *expiries) Describe(out chan<- *prometheus.Desc) { out <- expiryMetric }

func (e *expiries) Collect(out chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for c, s := range e.seen {
		if e.now().Sub(s.at) > memory {
			delete(e.seen, c)
			continue
		}
		out <- prometheus.MustNewConstMetric(expiryMetric, prometheus.GaugeValue, float64(s.expires.Unix()), c.target, c.name)
	}
}
