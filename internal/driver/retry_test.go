package driver_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/driver"
)

func TestRetryPolicyGivesUpOnlyOnAFaultThatHasLastedTooLong(t *testing.T) {
	patient, failFast := driver.RetryPolicy{Patience: time.Minute},
		driver.RetryPolicy{Patience: time.Minute, FailFast: true}
	for name, c := range map[string]struct {
		policy        driver.RetryPolicy
		class         driver.Class
		after, lasted time.Duration
		attempt       int32
		givesUp       bool
	}{
		"transient, within patience": {patient, driver.Transient, 0, time.Minute, 99, false},
		"transient, past patience":   {patient, driver.Transient, 0, time.Hour, 1, true},
		"unavailable":                {patient, driver.Unavailable, 0, time.Hour, 99, false},
		"unanswered":                 {patient, driver.Unanswered, 0, time.Hour, 99, false},

		"fail fast, transient within patience":  {failFast, driver.Transient, 0, time.Second, 99, false},
		"fail fast, transient, third attempt":   {failFast, driver.Transient, 0, time.Hour, 3, false},
		"fail fast, transient, fourth attempt":  {failFast, driver.Transient, 0, time.Hour, 4, true},
		"fail fast, unanswered, third attempt":  {failFast, driver.Unanswered, 0, time.Hour, 3, false},
		"fail fast, unanswered, fourth attempt": {failFast, driver.Unanswered, 0, time.Second, 4, true},
		"fail fast, unavailable":                {failFast, driver.Unavailable, 0, time.Second, 4, true},
		"fail fast, unavailable with a delay":   {failFast, driver.Unavailable, time.Second, time.Hour, 99, false},

		"permanent":   {failFast, driver.Permanent, 0, time.Hour, 99, false},
		"access lost": {failFast, driver.AccessLost, 0, time.Hour, 99, false},
		"retained":    {failFast, driver.Retained, 0, time.Hour, 99, false},
	} {
		fault := &driver.Fault{Class: c.class, After: c.after, Message: "the cause", Cure: "the cure", Denied: true}
		got := c.policy.Apply(fault, c.lasted, c.attempt)
		if !c.givesUp {
			assert.Same(t, fault, got, name)
			continue
		}
		assert.Equal(t, &driver.Fault{Class: driver.Permanent, Message: got.Message, Cure: "the cure", Denied: true},
			got, name)
		assert.Contains(t, got.Message, "the cause", name)
		assert.Contains(t, got.Message, c.lasted.String(), name)
	}
}

func TestAttemptsThatOnlyWaitedDoNotCountTowardFailingFast(t *testing.T) {
	wait := &driver.Fault{Class: driver.Unavailable, After: time.Second, Message: "waiting for a turn"}
	outage := driver.Faultf(driver.Unanswered, "no answer")
	for name, c := range map[string]struct {
		faults  []*driver.Fault
		givesUp bool
	}{
		"three outages after a long wait": {[]*driver.Fault{wait, wait, wait, wait, outage, outage, outage}, false},
		"four outages among waits":        {[]*driver.Fault{outage, wait, outage, outage, wait, outage}, true},
	} {
		attempts := 0
		read := func(ctx context.Context) error {
			if attempts++; attempts > len(c.faults) {
				return nil
			}
			fail := func(context.Context) error { return c.faults[attempts-1] }
			return driver.RetryPolicy{FailFast: true}.Try(ctx, nil, fail).Temporal(ctx)
		}
		env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
		env.RegisterActivity(read)
		env.ExecuteWorkflow(func(ctx workflow.Context) error {
			ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
			return workflow.ExecuteActivity(ctx, read).Get(ctx, nil)
		})
		if c.givesUp {
			assert.ErrorContains(t, env.GetWorkflowError(), "no answer (gave up after", name)
		} else {
			assert.NoError(t, env.GetWorkflowError(), name)
		}
		assert.GreaterOrEqual(t, attempts, len(c.faults), name)
	}
}
