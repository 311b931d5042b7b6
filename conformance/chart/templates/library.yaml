apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: example.com/library:{{ .Values.tag }}
          ports:
            - containerPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports:
    - {port: 80, targetPort: 8080}
---
apiVersion: library.example.com/v1
kind: Shelf
metadata:
  name: {{ .Release.Name }}
spec:
  books: {{ .Values.replicas }}
{{- if .Values.banner }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
data:
  text: open
{{- end }}
