apiVersion: apps/v1
kind: Deployment
metadata:
  name: textcat-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: textcat
          image: textcat
          args: [worker]
          env:
            # Below the container's limit, so that a job too large fails and the worker lives.
            - {name: TEXTCAT_MAX_JOB_MEMORY, value: 7GiB}
          resources:
            requests: {cpu: "2", memory: 8Gi, ephemeral-storage: 2Gi}
            limits: {cpu: "4", memory: 8Gi, ephemeral-storage: 20Gi}
          # A worker has no port. It touches this file every few seconds.
          startupProbe:
            exec: &alive
              command: [sh, -c, find /data/alive -mmin -1 | grep -q .]
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: *alive
            periodSeconds: 20
            timeoutSeconds: 5
