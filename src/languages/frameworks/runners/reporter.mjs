import { existsSync, openSync, readFileSync, writeSync } from 'node:fs';

const results = openSync(process.env.AUTOGRADE_RESULTS, 'a');
const list = `${process.env.AUTOGRADE_RESULTS}.tests`;
const wanted = existsSync(list) ? readFileSync(list, 'utf8') : null;
delete process.env.AUTOGRADE_RESULTS;
const escaped = (text) => text.replaceAll('\\', '\\\\').replaceAll('\t', '\\t').replaceAll('\n', '\\n');

export const isWanted = (part) => wanted?.includes(escaped(part)) ?? true;

/** Only several files need telling apart. */
export const prefixOf = (file) => (tests.length > 1 ? `${file?.split('/').pop()} > ` : '');

export function tell(kind, name, message = '', milliseconds = 0) {
  writeSync(results, `${kind}\t${Math.round(milliseconds * 1000)}\t${escaped(name)}\t${escaped(message.slice(0, 4000))}\n`);
}

export function described(error) {
  return error?.code === 'ERR_ASSERTION' ? error.message : String(error);
}

// A test's subtests are part of it, and only its end tells it from a group.
export default async function* (events) {
  const path = [];
  let ended = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') path.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const name = [...path.slice(0, data.nesting), data.name].join(' > ');
    if (data.details.type !== 'suite') {
      const isInner = (it) => it.name.startsWith(`${name} > `);
      let error = data.details.error?.cause ?? data.details.error;
      error = ended.find((it) => isInner(it) && it.error)?.error ?? error;
      const failure = error?.code === 'ERR_ASSERTION' ? 'fail' : 'error';
      const kind = data.skip || data.todo ? 'skip' : type === 'test:pass' ? 'pass' : failure;
      const isCancelled = data.details.error?.failureType === 'cancelledByParent';
      ended = ended.filter((it) => !isInner(it));
      if (!isCancelled) ended.push({ kind, name, error, file: data.file, time: data.details.duration_ms });
    }
    if (data.nesting > 0) continue;
    for (const it of ended.splice(0)) tell(it.kind, prefixOf(it.file) + it.name, it.error ? described(it.error) : '', it.time);
  }
}
