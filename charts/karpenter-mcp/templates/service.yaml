apiVersion: v1
kind: Service
metadata: {{- include "karpenter-mcp.metadata" . | nindent 2 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "karpenter-mcp.selector" . | nindent 4 }}
  ports:
    - name: mcp
      port: {{ .Values.service.port }}
      targetPort: mcp
      appProtocol: {{ .Values.tlsSecret | empty | ternary "http" "https" }}
