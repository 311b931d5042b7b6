// Writes at a steady rate. Requests are pipelined, which leaves the processor to the browser.

import { once } from 'node:events';
import { connect } from 'node:tls';

const CONNECTIONS = 8;
const TICK_MS = 10;
/** A server that cannot keep up lowers the rate reached, instead of building a queue. */
const MOST_UNANSWERED = 800;
const MAPS = '/api/v1/namespaces/default/configmaps';

let serial = 0;

/**
 * Of ten writes, eight relabel a pod, one creates a ConfigMap and one deletes it.
 * @param {string[]} pods
 * @returns {[string, string, object][]}
 */
function tenWrites(pods) {
  const name = `churn-${serial}`;
  /** @type {[string, string, object][]} */
  const writes = [['POST', MAPS, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }]];
  for (let index = 0; index < 8; index++, serial++) {
    const labels = { shift: Math.floor(serial / pods.length) % 2 ? 'night' : 'day' };
    writes.push(['PATCH', pods[(serial * 7919) % pods.length], { metadata: { labels } }]);
  }
  return [...writes, ['DELETE', `${MAPS}/${name}`, {}]];
}

/**
 * Starts writing. The function that it returns stops, and gives the rate of accepted writes.
 * @param {import('../../e2e/support/api.mjs').Api} api
 * @param {string[]} pods
 * @param {number} perSecond
 */
export async function startChurn(api, pods, perSecond) {
  const { hostname, host, port } = new URL(api.server);
  let [sent, answered, accepted] = [0, 0, 0];
  const open = async () => {
    const socket = connect({ host: hostname, port: Number(port), ca: api.agent.options.ca });
    let tail = '';
    socket.setEncoding('latin1').on('data', (chunk) => {
      const text = tail + chunk;
      for (const [, digit] of text.matchAll(/HTTP\/1\.1 (\d)/g)) {
        answered++;
        if (digit === '2') accepted++;
      }
      tail = text.slice(-'HTTP/1.1 '.length);
    });
    await once(socket, 'secureConnect');
    return socket.setNoDelay();
  };
  const sockets = await Promise.all(Array.from({ length: CONNECTIONS }, open));
  /** @param {[string, string, object]} write */
  const request = ([method, path, object]) => {
    const body = JSON.stringify(object);
    const type = method === 'PATCH' ? 'merge-patch+json' : 'json';
    return (
      `${method} ${path} HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${api.token}\r\n` +
      `content-type: application/${type}\r\ncontent-length: ${body.length}\r\n\r\n${body}`
    );
  };
  const start = performance.now();
  const seconds = () => (performance.now() - start) / 1000;
  const timer = setInterval(() => {
    for (; sent < seconds() * perSecond && sent - answered < MOST_UNANSWERED; sent += 10) {
      sockets[(sent / 10) % CONNECTIONS].write(tenWrites(pods).map(request).join(''));
    }
  }, TICK_MS);
  return () => {
    clearInterval(timer);
    sockets.forEach((socket) => socket.destroy());
    return accepted / seconds();
  };
}
