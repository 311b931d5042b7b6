// One load for any Kubernetes API on loopback: writes, a list, a cascade and a fan-out.

import { request } from 'node:https';

import { configMap, ownedBy } from '../e2e/support/index.mjs';
import { median, seconds } from './measure.mjs';
import { postEach } from './writer.mjs';

/** @typedef {import('../e2e/support/api.mjs').Json} Json */

const [CLIENTS, WATCHERS, PROBES] = [32, 100, 200];
const DATA = { text: 'x'.repeat(1000) };

export class Load {
  /** @param {import('../e2e/support/index.mjs').Api} api */
  constructor(api, namespace = 'load') {
    if (new URL(api.server).hostname !== '127.0.0.1') throw new Error('loopback servers only');
    this.api = api;
    this.namespace = namespace;
    this.path = `/api/v1/namespaces/${namespace}/configmaps`;
    const { hostname, port } = new URL(api.server);
    const headers = { authorization: `Bearer ${api.token}`, 'content-type': 'application/json' };
    this.options = { hostname, port, headers, agent: api.agent };
  }

  async prepare() {
    await this.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.namespace } });
    return this;
  }

  /**
   * @param {string} method
   * @param {string} suffix after the collection's path
   * @param {Json} [body]
   * @returns {Promise<import('node:http').IncomingMessage>}
   */
  open(method, suffix, body) {
    return new Promise((resolve, reject) => {
      request({ ...this.options, method, path: this.path + suffix }, resolve).on('error', reject).end(body && JSON.stringify(body));
    });
  }

  /**
   * @param {string} method
   * @param {string} suffix
   * @param {Json} [body]
   * @returns {Promise<Buffer[]>} the whole reply
   */
  async call(method, suffix, body) {
    const reply = await this.open(method, suffix, body);
    return new Promise((resolve, reject) => {
      /** @type {Buffer[]} */
      const chunks = [];
      reply.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
      reply.on('end', () => ((reply.statusCode ?? 0) < 300 ? resolve(chunks) : reject(new Error(`${method} ${suffix}: ${Buffer.concat(chunks)}`))));
    });
  }

  /**
   * A ConfigMap of about 1 KB.
   * @param {string} name
   * @param {Json} [metadata]
   */
  object(name, metadata) {
    return { ...configMap(name, { namespace: this.namespace, ...metadata }), data: DATA };
  }

  /**
   * @param {string} name
   * @param {Json} [metadata]
   */
  write(name, metadata) {
    return this.call('POST', '', this.object(name, metadata));
  }

  /**
   * @param {string} name
   * @param {Json} [metadata]
   * @returns {Promise<Json>}
   */
  async create(name, metadata) {
    return JSON.parse(Buffer.concat(await this.write(name, metadata)).toString());
  }

  /**
   * Writes from 32 clients at once, and returns the writes a second.
   * @param {string} prefix
   * @param {number} count
   * @param {(n: number) => Json} metadata
   */
  async writeMany(prefix, count, metadata) {
    let made = 0;
    const next = () => (made < count ? this.object(`${prefix}${made}`, metadata(made++)) : undefined);
    const client = () => postEach(this.api, this.path, next);
    return count / (await seconds(() => Promise.all(Array.from({ length: CLIENTS }, client))));
  }

  /**
   * Opens watches on a label, from now on.
   * @param {string} label
   * @param {number} watchers
   */
  async watch(label, watchers = 1) {
    const { metadata } = await this.api.call('GET', `${this.path}?limit=1`);
    let [pending, done] = [0, () => {}];
    /** @param {Buffer} chunk */
    const count = (chunk) => {
      if (chunk.subarray(0, 16).includes('ERROR')) throw new Error(`a watch failed: ${chunk}`);
      for (let at = -1; (at = chunk.indexOf(10, at + 1)) >= 0; ) pending--;
      if (pending <= 0) done();
    };
    /** @type {import('node:http').IncomingMessage[]} */
    const replies = [];
    for (let n = 0; n < watchers; n++) {
      const reply = await this.open('GET', `?watch=1&labelSelector=${label}&resourceVersion=${metadata.resourceVersion}`);
      replies.push(reply.on('error', () => {}).on('data', count));
    }
    return {
      /**
       * The seconds from the start of `work` until each watcher has had `events` more.
       * @param {number} events
       * @param {() => Promise<unknown>} work
       */
      time(events, work) {
        pending = events * watchers;
        return seconds(() => Promise.all([new Promise((resolve) => (done = () => resolve(null))), work()]));
      },
      close: () => replies.forEach((reply) => reply.destroy()),
    };
  }

  /**
   * The seconds from the DELETE of `root` until `count` objects labelled `child` are seen to go.
   * @param {number} count
   */
  async cascade(count) {
    const children = await this.watch('child');
    return children.time(count, () => this.call('DELETE', '/root')).finally(children.close);
  }

  /** @param {number} objects */
  async run(objects) {
    const child = childOf(await this.create('root'));
    const writes = await this.writeMany('c', objects, () => child);
    const lists = [];
    for (let n = 0; n < 3; n++) lists.push(await seconds(() => this.call('GET', '')));
    const cascade = await this.cascade(objects);
    const probes = await this.watch('probe', WATCHERS);
    const delays = [];
    for (let n = 0; n < PROBES; n++) delays.push(await probes.time(1, () => this.write(`p${n}`, { labels: { probe: 'y' } })));
    probes.close();
    return { writes, list: median(lists), cascade, fanOut: median(delays) * 1000 };
  }
}

/** @param {Json} owner */
export function childOf(owner) {
  return { labels: { child: 'y' }, ...ownedBy(owner, { controller: true }) };
}
