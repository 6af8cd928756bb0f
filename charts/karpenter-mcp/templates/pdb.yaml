{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "karpenter-mcp.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A replica that is not ready must never hold a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "karpenter-mcp.selector" . | nindent 6 }}
{{- end }}
