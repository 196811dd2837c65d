package cloud

import (
	"context"
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/slipway/slipway/api"
)

// Azure hands out sessions. It calls nothing until one is asked for, so a
// worker starts while its cloud is down, or with no Azure settings at all.
type Azure struct {
	env      Env
	http     *http.Client
	login    login
	versions apiVersions

	mu      sync.Mutex
	session *Session
}

// Session is all that an SDK client needs for one cloud and subscription.
type Session struct {
	Endpoints
	Subscription string
	Credential   azcore.TokenCredential
	// HTTP sends the requests, and drops the cached tokens when a service refuses one.
	HTTP *http.Client
	// Options are for Resource Manager clients; DataOptions for data-plane ones.
	Options     *arm.ClientOptions
	DataOptions azcore.ClientOptions
}

// NewAzure checks the settings that can be checked offline.
func NewAzure(env Env, client *http.Client) (*Azure, error) {
	login, err := chooseLogin(env)
	if err != nil {
		return nil, err
	}
	versions, err := parseAPIVersions(env.first("SLIPWAY_API_VERSIONS"))
	if err != nil {
		return nil, err
	}
	return &Azure{env: env, http: client, login: login, versions: versions}, nil
}

// DefaultSubscription is the worker's, from its settings or else from the Azure CLI. It may be empty.
func (a *Azure) DefaultSubscription(ctx context.Context) string {
	if id := a.env.first("ARM_SUBSCRIPTION_ID", "AZURE_SUBSCRIPTION_ID"); id != "" || a.login.method != ByCLI {
		return strings.ToLower(id)
	}
	var account struct {
		ID string `json:"id"`
	}
	out, err := exec.CommandContext(ctx, "az", "account", "show", "--output", "json").Output()
	if err != nil || json.Unmarshal(out, &account) != nil {
		return ""
	}
	return strings.ToLower(account.ID)
}

// Session returns the way into a target's cloud and subscription.
func (a *Azure) Session(ctx context.Context, target api.Target) (*Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.session == nil {
		endpoints, err := discover(ctx, a.env, a.http)
		if err != nil {
			return nil, err
		}
		a.session = a.connect(endpoints)
	}
	session := *a.session
	session.Subscription = target.Subscription
	return &session, nil
}

func (a *Azure) connect(endpoints Endpoints) *Session {
	credential := &tokens{
		method: a.login.method, cached: map[string]azcore.AccessToken{},
		build: func() (azcore.TokenCredential, error) { return a.login.credential(endpoints, a.http) },
	}
	client := *a.http
	client.Transport = forgetRefusedTokens{a.http.Transport, credential}
	data := azcore.ClientOptions{
		Cloud: azcloud.Configuration{
			ActiveDirectoryAuthorityHost: endpoints.Login + "/",
			Services: map[azcloud.ServiceName]azcloud.ServiceConfiguration{
				azcloud.ResourceManager: {Endpoint: endpoints.ResourceManager, Audience: endpoints.Audience},
			},
		},
		Transport:       &client,
		Telemetry:       policy.TelemetryOptions{ApplicationID: "slipway"},
		Retry:           policy.RetryOptions{MaxRetries: 2, RetryDelay: 50 * time.Millisecond, MaxRetryDelay: 5 * time.Second},
		PerCallPolicies: []policy.Policy{writeOnce{}},
	}
	management := data
	management.PerCallPolicies = []policy.Policy{writeOnce{}, a.versions}
	return &Session{
		Endpoints: endpoints, Credential: credential, HTTP: &client, DataOptions: data,
		// Registration is a step of its own, which the plan shows.
		Options: &arm.ClientOptions{ClientOptions: management, DisableRPRegistration: true},
	}
}
