package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// fault is an order to the simulator, as docs/simulator.md describes it.
type fault struct {
	Method  string `json:"method"`
	Path    string `json:"path"`
	Times   int    `json:"times"`
	Status  int    `json:"status,omitempty"`
	Code    string `json:"code,omitempty"`
	Commit  bool   `json:"commit,omitempty"`
	DelayMS int    `json:"delay_ms"`
}

type request struct {
	Method, Path string
	Status       int
}

type object struct{ Type string }

// control calls the simulator's control API, and decodes its reply into out unless that is nil.
func (r *rig) control(ctx context.Context, method, path string, body []byte, out any) error {
	call, err := http.NewRequestWithContext(ctx, method, r.env["SLIPWAY_SIM_URL"]+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(call)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	switch {
	case reply.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("the simulator answered %s %s with %s", method, path, reply.Status)
	case out == nil:
		return nil
	}
	return json.NewDecoder(reply.Body).Decode(out)
}

func (r *rig) inject(ctx context.Context, f fault) error {
	body, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return r.control(ctx, http.MethodPost, "/faults", body, nil)
}

func (r *rig) requests(ctx context.Context) (all []request, err error) {
	err = r.control(ctx, http.MethodGet, "/requests", nil, &all)
	return all, err
}

func (r *rig) inventory(ctx context.Context) (all []object, err error) {
	err = r.control(ctx, http.MethodGet, "/inventory", nil, &all)
	return all, err
}

// checkEmpty makes sure that a destroy which was timed did all its work.
func (r *rig) checkEmpty(ctx context.Context) error {
	left, err := r.inventory(ctx)
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("destroy left %v", left)
	}
	return err
}

func throttled(all []request) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(r request) bool { return r.Status != http.StatusTooManyRequests }))
}
