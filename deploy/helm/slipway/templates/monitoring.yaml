{{- if .Values.monitoring.enabled }}
{{- /* The operator names a PodMonitor's job after its namespace and name. */}}
{{- $job := printf "job=\"%s/%s\"" .Release.Namespace (include "slipway.name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "slipway.metadata" . | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "slipway.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "slipway.metadata" . | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- regexReplaceAll "(slipway_[a-z_]+\\{)" (.Files.Get "alerts.yaml") (printf "${1}%s," $job) | nindent 2 }}
{{- end }}
