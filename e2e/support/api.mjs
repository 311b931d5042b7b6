import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

/** @typedef {Record<string, any>} Json */

/** A small client of a Kubernetes API. A refusal is thrown, with its `code`. */
export class Api {
  /**
   * @param {string} server
   * @param {string} token
   * @param {Buffer} authority
   */
  constructor(server, token, authority) {
    this.server = server;
    this.token = token;
    this.agent = new Agent({ ca: authority, keepAlive: true });
  }

  /** @param {string} path a kubeconfig with one cluster and one token, in YAML or JSON */
  static fromKubeconfig(path) {
    const config = readFileSync(path, 'utf8');
    /** @param {string} name */
    const field = (name) => {
      const value = new RegExp(`\\b${name}"?:\\s*(?:[>|]-?\\s*)?["']?([^\\s"']+)`).exec(config)?.[1];
      if (!value) throw new Error(`${path} has no ${name}`);
      return value;
    };
    const authority = Buffer.from(field('certificate-authority-data'), 'base64');
    return new Api(field('server'), field('token'), authority);
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {Json} [body]
   * @returns {Promise<Json>}
   */
  async call(method, path, body) {
    const content = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(content),
    };
    /** @type {import('node:http').IncomingMessage} */
    const reply = await new Promise((resolve, reject) => {
      const options = { method, headers, agent: this.agent };
      request(this.server + path, options, resolve).on('error', reject).end(content);
    });
    const [code, answer] = [reply.statusCode ?? 0, await text(reply)];
    if (code >= 300) throw Object.assign(new Error(`${method} ${path}: ${answer}`), { code });
    return JSON.parse(answer);
  }

  /** @param {Json} object */
  create(object) {
    return this.call('POST', collectionPath(object), object);
  }

  /**
   * The current state of an object, or `null`.
   * @param {Json} object
   */
  get(object) {
    return this.call('GET', objectPath(object)).catch((error) => {
      if (error.code === 404) return null;
      throw error;
    });
  }

  /**
   * @param {Json} object
   * @param {Json} patch a merge patch
   */
  patch(object, patch, subresource = '') {
    return this.call('PATCH', objectPath(object) + (subresource && `/${subresource}`), patch);
  }

  /**
   * @param {Json} object
   * @param {Json} [options] `DeleteOptions`
   */
  delete(object, options) {
    return this.call('DELETE', objectPath(object), options);
  }
}

/** @param {Json} object */
function collectionPath({ apiVersion, kind, metadata }) {
  const root = apiVersion.includes('/') ? 'apis' : 'api';
  const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  const plural = `${kind.toLowerCase().replace(/s$/, 'se').replace(/(?<![aeou])y$/, 'ie')}s`;
  return `/${root}/${apiVersion}${scope}/${plural}`;
}

/** @param {Json} object */
function objectPath(object) {
  return `${collectionPath(object)}/${encodeURIComponent(object.metadata.name)}`;
}

/**
 * @param {string} name
 * @param {Json} metadata
 */
export function configMap(name, metadata = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', ...metadata } };
}

/**
 * @param {string} name
 * @param {Json} metadata
 * @param {Json} spec
 */
export function pod(name, metadata = {}, spec = {}) {
  const containers = [{ name: 'app', image: 'example.com/app:1' }];
  return { ...configMap(name, metadata), kind: 'Pod', spec: { containers, ...spec } };
}

/**
 * Metadata that names a stored object as the owner.
 * @param {Json} owner
 * @param {{controller?: boolean, blockOwnerDeletion?: boolean}} flags
 */
export function ownedBy({ apiVersion, kind, metadata }, flags = {}) {
  return { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, ...flags }] };
}
