package cloud

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// writeOnce keeps the SDK's retries for reads. A write is repeated only by its
// activity, which reads the resource first.
type writeOnce struct{}

func (writeOnce) Do(request *policy.Request) (*http.Response, error) {
	if raw := request.Raw(); raw.Method != http.MethodGet {
		request = request.WithContext(policy.WithRetryOptions(raw.Context(), policy.RetryOptions{MaxRetries: -1}))
	}
	return request.Next()
}

type forgetRefusedTokens struct {
	next   http.RoundTripper
	tokens *tokens
}

func (f forgetRefusedTokens) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.next.RoundTrip(request)
	// Without the header it is only Key Vault's opening challenge.
	if err == nil && response.StatusCode == http.StatusUnauthorized && request.Header.Get("Authorization") != "" {
		f.tokens.forget()
	}
	return response, err
}

// apiVersions overrides the SDK's API version, by resource type in lower case.
type apiVersions map[string]string

func parseAPIVersions(setting string) (apiVersions, error) {
	versions := apiVersions{}
	for pair := range strings.FieldsFuncSeq(setting, func(r rune) bool { return r == ',' || r == ' ' }) {
		resourceType, version, _ := strings.Cut(pair, "=")
		if !strings.Contains(resourceType, "/") || version == "" {
			return nil, fmt.Errorf("SLIPWAY_API_VERSIONS has %q: write pairs such as Microsoft.Network/virtualNetworks=2024-05-01", pair)
		}
		versions[strings.ToLower(resourceType)] = version
	}
	return versions, nil
}

func (v apiVersions) Do(request *policy.Request) (*http.Response, error) {
	if len(v) == 0 {
		return request.Next()
	}
	target := request.Raw().URL
	path := strings.Trim(target.Path, "/")
	if strings.Count(path, "/")%2 == 0 {
		path += "/name" // a list has the type of what it lists
	}
	if id, err := arm.ParseResourceID("/" + path); err == nil {
		if version, ok := v[strings.ToLower(id.ResourceType.String())]; ok {
			query := target.Query()
			query.Set("api-version", version)
			target.RawQuery = query.Encode()
		}
	}
	return request.Next()
}
