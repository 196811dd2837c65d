# It has no rights in this cluster: it is only what Entra trusts.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slipway.metadata" . | nindent 2 }}
  {{- if .Values.azure.clientID }}
  annotations:
    azure.workload.identity/client-id: {{ .Values.azure.clientID | quote }}
    azure.workload.identity/tenant-id: {{ required "azure.clientID needs azure.tenantID" .Values.azure.tenantID | quote }}
  {{- end }}
automountServiceAccountToken: false
