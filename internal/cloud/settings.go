// Package cloud holds the worker's way into Azure: endpoints, credentials,
// client options and the classes of its errors. All of it comes from the
// worker's settings, and none from workflow input.
package cloud

import (
	"fmt"
	"strconv"
	"strings"
)

// Env looks up one setting, as os.Getenv does.
type Env func(string) string

// first returns the first of the settings that is set.
func (e Env) first(keys ...string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(e(key)); value != "" {
			return value
		}
	}
	return ""
}

func (e Env) flag(key string, fallback bool) (bool, error) {
	text := e.first(key)
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s is %q: set it to true or false", key, text)
	}
	return value, nil
}
