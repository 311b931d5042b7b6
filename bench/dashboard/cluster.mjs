// A generated cluster, as `kubectl get -o json` would dump it.

import { createHash } from 'node:crypto';
import { closeSync, openSync, writeSync } from 'node:fs';

/** @typedef {Record<string, any>} Json */

const PODS_PER_NODE = 30;
const PODS_PER_NAMESPACE = 1500;
const REPLICAS = 50;
const APPS = ['checkout', 'catalog', 'payments', 'search', 'gateway', 'ledger', 'mailer', 'profile'];

/** The ReplicaSet that owns a fifteenth of all pods: 10,000 of 150,000. */
export const LARGEST = { namespace: 'batch', name: 'worker' };

/** @param {string} text */
const digest = (text) => createHash('md5').update(text).digest('hex');

/**
 * @param {string} apiVersion
 * @param {string} kind
 * @param {Json} metadata
 * @param {Json} rest
 * @returns {Json}
 */
function object(apiVersion, kind, metadata, rest = {}) {
  const id = digest(`${kind}/${metadata.namespace}/${metadata.name}`);
  const uid = id.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const age = 3600_000 + (parseInt(id.slice(0, 8), 16) % (30 * 86400_000));
  const creationTimestamp = new Date(Date.now() - age).toISOString().replace(/\.\d+/, '');
  return { apiVersion, kind, metadata: { ...metadata, uid, creationTimestamp }, ...rest };
}

/** @param {Json} owner */
function controlledBy({ apiVersion, kind, metadata: { name, uid } }) {
  return [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
}

/**
 * A ConfigMap, a ReplicaSet and its pods; all but the largest have a Deployment and a Service too.
 * @param {string} namespace
 * @param {string} app
 * @param {number} replicas
 * @param {() => {node: string, ip: string}} place
 * @returns {Generator<Json>}
 */
function* workload(namespace, app, replicas, place) {
  const isBare = namespace === LARGEST.namespace;
  const hash = digest(namespace + app).slice(0, 9);
  const labels = { app, team: namespace, tier: 'backend' };
  const hashed = { ...labels, 'pod-template-hash': hash };
  const container = {
    name: 'app',
    image: `example.com/${app}:1`,
    envFrom: [{ configMapRef: { name: app } }],
    lifecycle: { preStop: { sleep: { seconds: 10 } } },
  };
  const spec = { containers: [container], terminationGracePeriodSeconds: 30 };
  /** @param {Json} labels */
  const scaled = (labels) => ({
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    status: { replicas, readyReplicas: replicas, availableReplicas: replicas },
  });
  const named = { namespace, name: app, labels };
  const deployment = object('apps/v1', 'Deployment', named, scaled(labels));
  const owned = { name: `${app}-${hash}`, labels: hashed, ownerReferences: controlledBy(deployment) };
  const set = object('apps/v1', 'ReplicaSet', isBare ? named : { namespace, ...owned }, scaled(hashed));
  yield object('v1', 'ConfigMap', named, { data: { mode: 'fast' } });
  if (!isBare) {
    yield deployment;
    yield object('v1', 'Service', named, { spec: { selector: { app }, ports: [{ port: 80 }] } });
  }
  yield set;
  for (let index = 0; index < replicas; index++) {
    const suffix = (((index + 1) * 7_654_337) % 36 ** 5).toString(36).padStart(5, '0');
    const name = `${set.metadata.name}-${suffix}`;
    const { node, ip } = place();
    const metadata = { namespace, name, labels: hashed, ownerReferences: controlledBy(set) };
    const status = { phase: 'Running', podIP: ip, conditions: [{ type: 'Ready', status: 'True' }] };
    yield object('v1', 'Pod', metadata, { spec: { ...spec, nodeName: node }, status });
  }
}

/**
 * @param {number} pods
 * @returns {Generator<Json>}
 */
function* cluster(pods) {
  const nodes = Math.ceil(pods / PODS_PER_NODE);
  /** @param {number} index */
  const nodeName = (index) => `node-${String(index % nodes).padStart(4, '0')}`;
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  for (let index = 0; index < nodes; index++) {
    yield object('v1', 'Node', { name: nodeName(index) }, { status });
  }
  let placed = 0;
  const place = () => {
    placed++;
    return { node: nodeName(placed), ip: `10.${placed >> 16}.${(placed >> 8) & 255}.${placed & 255}` };
  };
  yield object('v1', 'Namespace', { name: LARGEST.namespace });
  yield* workload(LARGEST.namespace, LARGEST.name, Math.ceil(pods / 15), place);
  for (let index = 0; placed < pods; index++) {
    const perNamespace = PODS_PER_NAMESPACE / REPLICAS;
    const namespace = `team-${Math.floor(index / perNamespace)}`;
    if (index % perNamespace === 0) yield object('v1', 'Namespace', { name: namespace });
    const app = `${APPS[index % APPS.length]}-${index % perNamespace}`;
    yield* workload(namespace, app, Math.min(REPLICAS, pods - placed), place);
  }
}

/**
 * Writes the cluster to `path`, and returns the API paths of its pods.
 * @param {string} path
 * @param {number} pods
 */
export function writeCluster(path, pods) {
  const file = openSync(path, 'w');
  const podPaths = [];
  let separator = '{"apiVersion":"v1","kind":"List","items":[\n';
  for (const item of cluster(pods)) {
    writeSync(file, separator + JSON.stringify(item));
    separator = ',\n';
    const { namespace, name } = item.metadata;
    if (item.kind === 'Pod') podPaths.push(`/api/v1/namespaces/${namespace}/pods/${name}`);
  }
  writeSync(file, '\n]}\n');
  closeSync(file);
  return podPaths;
}
