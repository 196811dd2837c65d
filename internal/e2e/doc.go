// Package e2e tests whole sagas: the real Temporal server, a worker and the
// real SDKs, against the simulator. Linking the server is slow, so they share one package.
package e2e
