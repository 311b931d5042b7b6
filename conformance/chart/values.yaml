replicas: 2
tag: "1"
banner: true
