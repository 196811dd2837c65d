package cloud

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/slipway/slipway/internal/driver"
)

// Endpoints are one cloud's addresses. URLs have no trailing slash.
type Endpoints struct {
	Name            string
	Login           string
	ResourceManager string
	// Audience is what ARM's tokens are for, which need not be its URL.
	Audience    string
	Graph       string
	VaultSuffix string
	// Custom means that the public login service does not know this cloud.
	Custom bool
}

var public = Endpoints{
	Name:            "AzureCloud",
	Login:           "https://login.microsoftonline.com",
	ResourceManager: "https://management.azure.com",
	Audience:        "https://management.core.windows.net/",
	Graph:           "https://graph.microsoft.com",
	VaultSuffix:     "vault.azure.net",
}

type metadata struct {
	Name           string `json:"name"`
	Graph          string `json:"microsoftGraphResourceId"`
	Authentication struct {
		LoginEndpoint string   `json:"loginEndpoint"`
		Audiences     []string `json:"audiences"`
	} `json:"authentication"`
	Suffixes struct {
		KeyVault string `json:"keyVaultDns"`
	} `json:"suffixes"`
}

// discover returns the public cloud, or the one that ARM_METADATA_HOSTNAME describes.
func discover(ctx context.Context, env Env, client *http.Client) (Endpoints, error) {
	host := strings.Trim(strings.TrimPrefix(env.first("ARM_METADATA_HOSTNAME"), "https://"), "/")
	if host == "" {
		return public, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/metadata/endpoints?api-version=2022-09-01", nil)
	if err != nil {
		return Endpoints{}, fmt.Errorf("ARM_METADATA_HOSTNAME: %w", err)
	}
	response, err := client.Do(request)
	if err != nil {
		return Endpoints{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return Endpoints{}, err
	}
	var found metadata
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &found) != nil || len(found.Authentication.Audiences) == 0 {
		return Endpoints{}, &driver.Fault{
			Class: driver.Blind, Message: fmt.Sprintf("%s did not describe a cloud (%s)", host, response.Status),
			Cure: "Set ARM_METADATA_HOSTNAME to the cloud's Resource Manager host.",
		}
	}
	return Endpoints{
		Name:            cmp.Or(found.Name, host),
		Login:           strings.TrimRight(found.Authentication.LoginEndpoint, "/"),
		ResourceManager: "https://" + host,
		Audience:        found.Authentication.Audiences[0],
		Graph:           strings.TrimRight(found.Graph, "/"),
		VaultSuffix:     strings.TrimPrefix(found.Suffixes.KeyVault, "."),
		Custom:          true,
	}, nil
}
