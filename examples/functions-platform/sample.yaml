# A photo gallery. Owner references need UIDs, so this file names its own: load it with --load.
# kubectl apply would give each object a new UID, and the children would be collected.
---
apiVersion: functions.example.com/v1
kind: App
metadata:
  name: gallery
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000001
spec:
  description: Stores photos and serves thumbnails
---
apiVersion: functions.example.com/v1
kind: KVStore
metadata:
  name: albums
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000002
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: App
      name: gallery
      uid: f0000000-0000-4000-8000-000000000001
      controller: true
      blockOwnerDeletion: true
spec:
  consistency: strong
---
apiVersion: functions.example.com/v1
kind: Bucket
metadata:
  name: photos
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000003
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: App
      name: gallery
      uid: f0000000-0000-4000-8000-000000000001
      controller: true
      blockOwnerDeletion: true
spec:
  public: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gallery-settings
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000004
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: App
      name: gallery
      uid: f0000000-0000-4000-8000-000000000001
      controller: true
      blockOwnerDeletion: true
data:
  thumbnailWidth: "320"
---
apiVersion: functions.example.com/v1
kind: Function
metadata:
  name: upload
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000005
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: App
      name: gallery
      uid: f0000000-0000-4000-8000-000000000001
      controller: true
      blockOwnerDeletion: true
spec:
  links: [{target: resize}]
  kv: [{store: albums}]
  blob: [{bucket: photos}]
---
apiVersion: functions.example.com/v1
kind: Function
metadata:
  name: resize
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000006
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: App
      name: gallery
      uid: f0000000-0000-4000-8000-000000000001
      controller: true
      blockOwnerDeletion: true
spec:
  blob: [{bucket: photos}]
  config: [gallery-settings]
---
apiVersion: functions.example.com/v1
kind: Revision
metadata:
  name: upload-1
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000007
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: Function
      name: upload
      uid: f0000000-0000-4000-8000-000000000005
      controller: true
      blockOwnerDeletion: true
spec:
  image: example.com/gallery/upload:1
---
apiVersion: functions.example.com/v1
kind: Revision
metadata:
  name: upload-2
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000008
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: Function
      name: upload
      uid: f0000000-0000-4000-8000-000000000005
      controller: true
      blockOwnerDeletion: true
spec:
  image: example.com/gallery/upload:2
---
apiVersion: functions.example.com/v1
kind: Revision
metadata:
  name: resize-1
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000009
  ownerReferences:
    - apiVersion: functions.example.com/v1
      kind: Function
      name: resize
      uid: f0000000-0000-4000-8000-000000000006
      controller: true
      blockOwnerDeletion: true
spec:
  image: example.com/gallery/resize:1
---
# Not part of the App. It uses the App's KVStore, which therefore outlives the App until this goes.
apiVersion: functions.example.com/v1
kind: Function
metadata:
  name: weekly-digest
  namespace: studio
  uid: f0000000-0000-4000-8000-000000000010
spec:
  kv: [{store: albums}]
