package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
)

func TestSpecKeepsExactlyWhatWasSet(t *testing.T) {
	for _, flat := range []string{
		`{}`,
		`{"kind": "aro-hcp", "cluster_name": "demo", "location": "uksouth"}`,
		// Zero, false and empty are choices, which differ from the defaults.
		`{"enable_external_auth": false, "oidc_web_redirects": {}, "node_pools": {"np-1": {"replicas": 0}}}`,
	} {
		var spec api.Spec
		require.NoError(t, json.Unmarshal([]byte(flat), &spec))
		assert.Equal(t, api.KindAROHCP, spec.Kind())
		again, err := json.Marshal(spec)
		require.NoError(t, err)
		assert.JSONEq(t, flat, string(again))
	}
}

func TestEveryKindSurvivesJSON(t *testing.T) {
	for _, kind := range api.Kinds() {
		spec, err := api.NewSpec(kind)
		require.NoError(t, err)
		flat, err := json.Marshal(spec)
		require.NoError(t, err)
		var decoded api.Spec
		require.NoError(t, json.Unmarshal(flat, &decoded))
		assert.Equal(t, kind, decoded.Kind())
	}
}

func TestSpecRefuses(t *testing.T) {
	for reason, flat := range map[string]string{
		`unknown field "clustr_name"`: `{"clustr_name": "demo"}`,
		`unknown field "size"`:        `{"node_pools": {"np-1": {"size": "big"}}}`,
		`unknown kind "mainframe"`:    `{"kind": "mainframe"}`,
		"must be an object":           `["demo"]`,
		"over the limit":              `{"cluster_name": "` + strings.Repeat("a", api.MaxSpecBytes) + `"}`,
	} {
		var spec api.Spec
		assert.ErrorContains(t, json.Unmarshal([]byte(flat), &spec), reason)
		assert.Nil(t, spec.Body, reason)
	}
}

func TestAnAbsentSpecStaysAbsent(t *testing.T) {
	flat, err := json.Marshal(api.Retry{})
	require.NoError(t, err)
	assert.JSONEq(t, `{}`, string(flat))

	var in api.Input
	require.NoError(t, json.Unmarshal([]byte(`{"spec": null}`), &in))
	assert.Nil(t, in.Spec.Body)
}
