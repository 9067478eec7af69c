import { existsSync, openSync, readFileSync, writeSync } from 'node:fs';

const { AUTOGRADE_LOG_FILE: path, AUTOGRADE_TAG: tag, AUTOGRADE_FILE: index } = process.env;
const log = openSync(path, 'a');
const wanted = existsSync(`${path}.tests`) ? readFileSync(`${path}.tests`, 'utf8').split('\n') : null;
const print = process.stdout.write.bind(process.stdout);
const wantedSet = new Set(wanted);
const escaped = (text) => text.replaceAll('\\', '\\\\').replaceAll('\t', '\\t').replaceAll('\n', '\\n');

export const isWanted = (name) => !wanted || wantedSet.has(escaped(name));
export const isAnyWanted = (start) => wanted?.some((it) => it.startsWith(escaped(start))) ?? true;

/** Only several files need telling apart. */
export const prefixOf = (file) => (tests.length > 1 ? `${file.split('/').pop()} > ` : '');

/** The file that this process runs. There is none for the one that starts the others. */
export const ownFile = tests[tests.length > 1 ? index : 0];

/** The tests that have started and not ended, each with the first error of its subtests. */
export const running = new Map();
export const testAround = (name) => [...running.keys()].find((it) => name.startsWith(`${it} > `));
export const exit = process.exit.bind(process);

export function tell(kind, name = '', message = '', milliseconds = 0) {
  const fields = [tag, kind, Math.round(milliseconds * 1000), escaped(name), escaped(message.slice(0, 12000))];
  print(`\0${tag}${kind === 'start' ? escaped(name) : ''}\0`);
  writeSync(log, `${fields.join('\t')}\n`);
}

export function finish() {
  if (index === undefined) tell('done');
  exit(0);
}

export function described(error) {
  const text = error?.code === 'ERR_ASSERTION' ? error.message : String(error);
  const calls = String(error?.stack).match(/^ +at .*/gm) ?? [];
  return `${text.slice(0, 6000)}\n\x1estack\n${calls.join('\n')}`;
}

function end(name, hasPassed, { skip, todo, details }) {
  const error = running.get(name) ?? details.error?.cause ?? details.error;
  running.delete(name);
  const failure = error?.code === 'ERR_ASSERTION' ? 'fail' : 'error';
  tell(skip || todo ? 'skip' : hasPassed ? 'pass' : failure, name, hasPassed ? '' : described(error), details.duration_ms);
  // A test that Node gave up on would go on to slow down and disturb the others.
  if (details.error?.failureType === 'testTimeoutFailure') exit(1);
}

export default async function* (events) {
  const names = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') names.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const name = prefixOf(ownFile) + [...names.slice(0, data.nesting), data.name].join(' > ');
    const { error } = data.details;
    const outer = testAround(name);
    if (data.details.type === 'suite') {
      if (error && error.failureType !== 'subtestsFailed') tell('broken', `${name} > `, described(error.cause ?? error));
    } else if (running.has(name)) {
      end(name, type === 'test:pass', data);
    } else if (outer !== undefined) {
      running.set(outer, running.get(outer) ?? error?.cause ?? error);
    } else if (error?.failureType === 'hookFailed' && isWanted(name)) {
      end(name, false, data);
    }
  }
  finish();
}
