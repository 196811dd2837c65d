package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/sim"
	"github.com/slipway/slipway/internal/sim/core"
	"github.com/slipway/slipway/internal/sim/entra"
)

// consumers are the holders of one credential.
type consumers struct {
	// holders each read their own copy, which is empty if there is none to read.
	holders map[string]func() string
	// refused reports whether the service turns a credential down, as against not answering.
	refused func(credential string) bool
}

// keepSigningIn tries whatever each consumer holds until the test ends, and fails it on any refusal.
func (w *world) keepSigningIn(c consumers) {
	if w.rehearsing {
		return
	}
	var (
		t        = w.t // the matrix lends a world to one subtest after another
		checking sync.WaitGroup
		stop     = make(chan struct{})
	)
	for name, read := range c.holders {
		checking.Go(func() {
			for tries := 0; ; {
				if held := read(); held != "" {
					tries++
					// The consumer may have moved on since it was read.
					assert.False(t, c.refused(held) && read() == held, "%s holds a credential that is refused", name)
				}
				select {
				case <-stop:
					assert.NotZero(t, tries, "%s never held a credential", name)
					return
				case <-time.After(200 * time.Millisecond):
				}
			}
		})
	}
	w.stopSigningIn = sync.OnceFunc(func() { close(stop); checking.Wait() })
	w.t.Cleanup(w.stopSigningIn)
}

// agreed is the credential that every consumer must hold.
func (w *world) agreed(c consumers) string {
	w.t.Helper()
	var held []string
	for _, read := range c.holders {
		held = append(held, read())
	}
	require.Len(w.t, slices.Compact(held), 1, "the consumers hold different credentials")
	require.NotEmpty(w.t, held[0])
	return held[0]
}

// ask returns a reply's JSON, or nil if there is none.
func ask(client *http.Client, method, target, body string, header http.Header) (reply core.Doc) {
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	_ = json.Unmarshal(data, &reply)
	return reply
}

// entraRefuses tries a password of the only app.
func (w *world) entraRefuses() func(string) bool {
	clientID := core.Doc(w.object("graph/applications").Body).Str("appId")
	endpoint := "https://" + entra.LoginHost + "/" + w.env["ARM_TENANT_ID"] + "/oauth2/v2.0/token"
	return func(password string) bool {
		form := url.Values{
			"grant_type":    {"client_credentials"},
			"client_id":     {clientID},
			"client_secret": {password},
			"scope":         {sim.Graph + "/.default"},
		}
		reply := ask(w.sim.Client(), http.MethodPost, endpoint, form.Encode(), http.Header{
			"Content-Type": {"application/x-www-form-urlencoded"},
		})
		return strings.Contains(reply.Str("error_description"), "AADSTS7000215")
	}
}

func (w *world) consoleSecretURL() string {
	return "https://" + path.Base(w.object(resource.VaultType).ID) + "." +
		strings.TrimPrefix(sim.Vaults, "https://") + "/secrets/entra-console-client-secret?api-version=7.5"
}

const (
	consoleSecretPath = "/api/v1/namespaces/openshift-config/secrets/entra-console-openshift-console"
	argoSecretPath    = "/api/v1/namespaces/openshift-gitops/secrets/argocd-secret"
)

// consoleConsumers are the vault, the console and Argo CD.
func (w *world) consoleConsumers(s api.Spec) consumers {
	c, vault := w.consoleCopies(s), w.consoleSecretURL()
	token, err := w.sim.Token(w.sim.Owner().ClientID, sim.Vaults)
	require.NoError(w.t, err)
	c.holders["the vault"] = func() string {
		return ask(w.sim.Client(), http.MethodGet, vault, "", http.Header{"Authorization": {"Bearer " + token}}).
			Str("value")
	}
	return c
}

// consoleCopies are the consumers inside the cluster.
func (w *world) consoleCopies(s api.Spec) consumers {
	root := w.administrator(s)
	inCluster := func(path, key string) func() string {
		return func() string {
			encoded, _ := ask(root.http, http.MethodGet, root.server+path, "", http.Header{}).Doc("data")[key].(string)
			value, _ := base64.StdEncoding.DecodeString(encoded)
			return string(value)
		}
	}
	return consumers{refused: w.entraRefuses(), holders: map[string]func() string{
		"the console": inCluster(consoleSecretPath, "clientSecret"),
		"Argo CD":     inCluster(argoSecretPath, "oidc.entra.clientSecret"),
	}}
}

// classicConsumer is the only classic cluster.
func (w *world) classicConsumer() consumers {
	id := w.object(resource.AROClusterType).ID
	return consumers{
		refused: w.entraRefuses(),
		holders: map[string]func() string{"the cluster": func() string { return w.sim.ClientSecretOf(id) }},
	}
}
