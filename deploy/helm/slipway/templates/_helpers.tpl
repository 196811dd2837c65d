{{- define "slipway.name" -}}
{{ printf "%s-worker" (.Release.Name | trunc 56 | trimSuffix "-") }}
{{- end }}

{{- define "slipway.selector" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "slipway.metadata" -}}
name: {{ include "slipway.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "slipway.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The settings that follow from the values. An empty one is left out. */}}
{{- define "slipway.settings" -}}
TEMPORAL_ADDRESS: {{ .temporal.address | quote }}
TEMPORAL_NAMESPACE: {{ .temporal.namespace | quote }}
{{- if .temporal.tlsSecret }}
TEMPORAL_TLS_CLIENT_CERT_PATH: /etc/slipway/tls/tls.crt
TEMPORAL_TLS_CLIENT_KEY_PATH: /etc/slipway/tls/tls.key
{{- end }}
{{- if .temporal.caSecret }}
TEMPORAL_TLS_SERVER_CA_CERT_PATH: /etc/slipway/ca/ca.crt
{{- end }}
ARM_SUBSCRIPTION_ID: {{ .azure.subscriptionID | quote }}
SLIPWAY_ALLOWED_SUBSCRIPTIONS: {{ join "," .allowedSubscriptions | quote }}
SLIPWAY_ALLOWED_CLOUDS: {{ join "," .allowedClouds | quote }}
SLIPWAY_READ_ONLY: {{ .readOnly | quote }}
SLIPWAY_KEY_FILE: /etc/slipway/key/worker.key
SLIPWAY_LISTEN: ":9090"
{{- end }}
