// What every benchmark measures with.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { Server } from '../e2e/support/index.mjs';

/** @param {() => Promise<unknown>} work */
export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** @param {number} value to three digits */
export function rounded(value) {
  return Number(value.toPrecision(3));
}

/** @param {number | undefined} pid its peak resident size on Linux, or zero once it has ended */
export function peakMegabytes(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/**
 * Runs `work` against a new durable store.
 * @template T
 * @param {(server: Server, startSeconds: number) => Promise<T>} work
 */
export async function withStore(work) {
  const server = new Server(['serve']);
  server.args.push('--data', join(server.folder, 'data'));
  try {
    return await work(server, await seconds(() => server.start()));
  } finally {
    await server.dispose();
  }
}
