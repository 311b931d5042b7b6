# A kind that names no group, and is not a core kind such as Secret, is in this group.
group: functions.example.com

# In the order of collection: users come before the stores that they use.
pairs:
  - owner: Workflow
    children: [Function, KVStore]
  - owner: Identity
    children: [Secret]
  - owner: Site
    children: [Route]
  - owner: App
    children:
      - Function
      - Workflow
      - EventSource
      - Sensor
      - Route
      - Site
      - CatalogService
      - BackupSchedule
      - KVStore
      - SQLDatabase
      - Bucket
      - ConfigMap
      - AppRevision
  - owner: AppRevision
    children: [Invocation]
  - owner: Function
    children: [Revision]

uses:
  - {used: Function, by: Function, path: "spec.links[].target"}
  - {used: KVStore, by: Function, path: "spec.kv[].store"}
  - {used: SQLDatabase, by: Function, path: "spec.sql[].database"}
  - {used: ConfigMap, by: Function, path: "spec.config[]"}
  - {used: ConfigMap, by: CatalogService, path: "spec.config[]"}
  - {used: Bucket, by: Function, path: "spec.blob[].bucket"}
  - {used: Bucket, by: CatalogService, path: "spec.blob[].bucket"}
  - {used: Bucket, by: EventSource, path: "spec.blob.bucket"}
  - {used: Bucket, by: Route, path: "spec.rules[].backend.static.bucket"}
  - {used: Bucket, by: Site, path: "spec.bucket.name"}

buckets: [Bucket]
