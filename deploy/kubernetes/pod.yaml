# What the pods of both Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: both
spec:
  template:
    spec:
      # Otherwise the Service named textcat would set TEXTCAT_PORT to tcp://...
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # Numba ignores a cache that it cannot write to, and an empty volume would hide the image's.
        - name: copy-kernels
          image: textcat
          command: [cp, -R, /var/cache/textcat/., /kernels]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: kernels, mountPath: /kernels}
      containers:
        - name: textcat
          envFrom:
            - secretRef: {name: textcat}
          # Named, so that a pod without them cannot start and keep its models in scratch space.
          env:
            - name: TEXTCAT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: textcat, key: TEXTCAT_DATABASE_URL}
            - name: TEXTCAT_STORE_URL
              valueFrom:
                secretKeyRef: {name: textcat, key: TEXTCAT_STORE_URL}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: kernels, mountPath: /var/cache/textcat}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: kernels, emptyDir: {}}
