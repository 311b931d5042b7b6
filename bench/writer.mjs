// One connection that posts objects, one at a time. Node's own HTTP client takes about as much
// processor time for a write as the store does, and on a small machine it would be what is measured.

import { once } from 'node:events';
import { connect } from 'node:tls';

/** @param {string} reply */
function isWhole(reply) {
  const bodyAt = reply.indexOf('\r\n\r\n') + 4;
  if (bodyAt < 4) return false;
  const length = /^content-length: (\d+)/im.exec(reply.slice(0, bodyAt))?.[1];
  return length ? reply.length >= bodyAt + Number(length) : reply.endsWith('\r\n0\r\n\r\n');
}

/**
 * @param {import('../e2e/support/index.mjs').Api} api
 * @param {string} path
 * @param {() => object | undefined} next gives each object, and nothing at the end
 */
export async function postEach(api, path, next) {
  const { hostname, host, port } = new URL(api.server);
  const socket = connect({ host: hostname, port: Number(port), ca: api.agent.options.ca });
  await once(socket, 'secureConnect');
  const head = `POST ${path} HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${api.token}\r\ncontent-type: application/json\r\n`;
  let reply = '';
  const posted = new Promise((resolve, reject) => {
    const post = () => {
      const body = JSON.stringify(next());
      reply = '';
      if (body) socket.write(`${head}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      else resolve(null);
    };
    socket.setNoDelay().on('error', reject);
    socket.on('end', () => reject(new Error('the server closed the connection')));
    socket.on('data', (/** @type {Buffer} */ chunk) => {
      reply += chunk.toString('latin1');
      if (!isWhole(reply)) return;
      if (reply.startsWith('HTTP/1.1 201')) post();
      else reject(new Error(`POST ${path}: ${reply}`));
    });
    post();
  });
  await posted.finally(() => socket.destroy());
}
