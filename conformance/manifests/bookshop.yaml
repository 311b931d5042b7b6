# A small application, written the way real ones are: with zeros, nulls and quantities spelled out.
apiVersion: v1
kind: ServiceAccount
metadata: {name: storefront}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: storefront}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: storefront}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: storefront}
subjects:
  - {kind: ServiceAccount, name: storefront}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: overrides}
data: null
---
apiVersion: v1
kind: Secret
metadata: {name: ledger}
data: {password: bm90LWEtcGFzc3dvcmQ=}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  labels: {app: storefront}
spec:
  replicas: 2
  minReadySeconds: 0
  selector:
    matchLabels: {app: storefront}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 1}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      serviceAccountName: storefront
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true, runAsUser: 1000}
      containers:
        - name: server
          image: example.com/bookshop/storefront:1.4
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: LEDGER, value: "ledger:5432"}
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          envFrom:
            - configMapRef: {name: overrides}
          readinessProbe:
            httpGet: {path: /ready, port: http}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: storefront}
spec:
  type: LoadBalancer
  selector: {app: storefront}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: storefront}
spec:
  rules:
    - host: books.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: storefront, port: {name: http}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  serviceName: ledger
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: database
          image: example.com/bookshop/ledger:16
          envFrom:
            - secretRef: {name: ledger}
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec:
  clusterIP: None
  selector: {app: ledger}
  ports:
    - {port: 5432}
---
apiVersion: batch/v1
kind: Job
metadata: {name: import-catalog}
spec:
  template:
    spec:
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 1
      containers:
        - {name: import, image: example.com/bookshop/import:1.4}
