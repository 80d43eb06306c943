# Needs PostgreSQL, a bucket, and a Secret named textcat. See docs/containers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [serve.yaml, worker.yaml]
patches:
  - path: pod.yaml
    target: {kind: Deployment}
labels:
  - pairs: {app.kubernetes.io/name: textcat}
    includeSelectors: true
images:
  - name: textcat
    newName: registry.example.com/textcat
    newTag: 0.2.0
