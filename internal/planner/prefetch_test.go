package planner_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

// watched tells of its reads.
type watched struct {
	fake
	observed func()
}

func (w watched) Observe(ctx context.Context, run saga.Run, o object) (driver.Observation[object], error) {
	w.observed()
	return w.fake.Observe(ctx, run, o)
}

type slowObject struct{}

func (slowObject) Info() saga.Info { return saga.Info{Type: "slow"} }

// slowList finds nothing, once it is released.
type slowList struct {
	driver.Driver[slowObject]
	released chan struct{}
}

func (slowList) CanFind(saga.Run, slowObject) bool { return true }

func (s slowList) Find(context.Context, saga.Run) ([]slowObject, error) {
	<-s.released
	return nil, nil
}

func TestWhatOneListFindsIsReadWithoutWaitingForTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails on a deadlock
		s, released := scenario{desired: wants(), cloud: []stored{ours(a)}}, make(chan struct{})
		p := s.planner()
		p.Expected = func(protocol.Request) planner.Desired { return s.desired }
		p.Drivers = []driver.Handler{
			driver.Handle(watched{fake{cloud: s.cloud}, sync.OnceFunc(func() { close(released) })}, nil),
			driver.Handle(slowList{released: released}, nil),
		}
		plan, err := p.Plan(driver.WithSharedReads(t.Context()), s.request())
		require.NoError(t, err)
		assert.Equal(t, are("delete a"), actions(plan))
	})
}

func TestAFleetsPlanReadsOnlyAFewResourcesAtOnce(t *testing.T) {
	var wanted []saga.Resource
	for i := range 60 {
		wanted = append(wanted, object{Name: strconv.Itoa(i)})
	}
	readsAtOnce := func(priority int) (count int64) {
		synctest.Test(t, func(t *testing.T) {
			var reads atomic.Int64
			s := scenario{desired: wants(wanted...)}
			p := s.planner()
			p.Expected = func(protocol.Request) planner.Desired { return s.desired }
			p.Drivers = []driver.Handler{driver.Handle(watched{observed: func() {
				reads.Add(1)
				time.Sleep(time.Second)
			}}, nil)}
			defer time.AfterFunc(time.Second/2, func() { count = reads.Load() }).Stop()
			_, err := p.Plan(driver.WithPriority(driver.WithSharedReads(t.Context()), priority), s.request())
			require.NoError(t, err)
		})
		return count
	}
	assert.GreaterOrEqual(t, readsAtOnce(api.PriorityDefault), int64(len(wanted)))
	assert.EqualValues(t, 12, readsAtOnce(api.PriorityBulk))
}
