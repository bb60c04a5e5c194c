# Three nodes for trying Belfry out, on the ports that bin/start.sh uses. They have no TLS and no
# tokens, so their ports are published on loopback only.
#
#   mvn package -DskipTests && docker compose -f docker/compose.yaml up --build
name: belfry

x-node: &node
  build: { context: ../dist/target, dockerfile: ../../docker/Dockerfile }
  configs: [{ source: settings, target: /etc/belfry/belfry.conf }]
  restart: on-failure
  stop_grace_period: 60s
  healthcheck:
    test:
      - CMD
      - bash
      - -c
      - >-
        exec 3<>/dev/tcp/127.0.0.1/7421 &&
        printf 'GET /health/ready HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3 &&
        grep -q '^HTTP/1.1 200' <&3
    interval: 5s
    start_period: 30s

services:
  node-1:
    <<: *node
    environment: { NODE_ID: node-1 }
    ports: ["127.0.0.1:7401:7401", "127.0.0.1:7421:7421"]
    volumes: ["node-1:/var/lib/belfry"]
  node-2:
    <<: *node
    environment: { NODE_ID: node-2 }
    ports: ["127.0.0.1:7402:7401", "127.0.0.1:7422:7421"]
    volumes: ["node-2:/var/lib/belfry"]
  node-3:
    <<: *node
    environment: { NODE_ID: node-3 }
    ports: ["127.0.0.1:7403:7401", "127.0.0.1:7423:7421"]
    volumes: ["node-3:/var/lib/belfry"]

configs:
  settings: { file: node.conf }

volumes: { node-1: {}, node-2: {}, node-3: {} }
