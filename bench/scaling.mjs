// Whether the durable store's costs grow in step with the objects, and what watchers cost a writer.
//
//   GRACEWATCH_BIN=target/release/gracewatch node bench/scaling.mjs

import { Load, childOf } from './load.mjs';
import { peakMegabytes, rounded, seconds, withStore } from './measure.mjs';

const WRITES = 30_000;

/** @param {(load: Load) => Promise<Record<string, number>>} work */
function measure(work) {
  return withStore(async (server) => {
    const figures = await work(await new Load(server.api).prepare());
    const all = Object.entries({ ...figures, 'peak MB': peakMegabytes(server.process?.pid) });
    return Object.fromEntries(all.map(([name, value]) => [name, rounded(value)]));
  });
}

/** @param {number} depth */
function chain(depth) {
  return measure(async (load) => {
    const build = await seconds(async () => {
      let owner = await load.create('root');
      for (let n = 0; n < depth; n++) owner = await load.create(`c${n}`, childOf(owner));
    });
    return { 'build s': build, 'cascade s': await load.cascade(depth) };
  });
}

/** @param {number} width */
function fan(width) {
  return measure(async (load) => {
    const child = childOf(await load.create('root'));
    const rate = await load.writeMany('c', width, () => child);
    return { 'build s': width / rate, 'cascade s': await load.cascade(width) };
  });
}

/**
 * @param {{stalled?: boolean, reading?: number}} watchers the stalled one is sent every write; those
 *   that read are sent one write in 500, so that the client is not what is measured
 */
function watched({ stalled = false, reading = 0 }) {
  return measure(async (load) => {
    const unread = stalled ? await load.open('GET', '?watch=1') : null;
    unread?.on('error', () => {}).pause();
    const readers = await load.watch('probe', reading);
    const probes = WRITES / 500;
    const write = () => load.writeMany('c', WRITES, (n) => (n % 500 ? {} : { labels: { probe: 'y' } }));
    const elapsed = await (reading ? readers.time(probes, write) : seconds(write));
    readers.close();
    unread?.destroy();
    return { 'writes a second': WRITES / elapsed };
  });
}

console.table({
  'A chain of 1,000': await chain(1000),
  'A chain of 10,000': await chain(10_000),
  'One owner of 10,000': await fan(10_000),
  'One owner of 100,000': await fan(100_000),
});
console.table({
  'No watcher': await watched({}),
  'One that never reads': await watched({ stalled: true }),
  'That, and 1,000 that do': await watched({ stalled: true, reading: 1000 }),
});
