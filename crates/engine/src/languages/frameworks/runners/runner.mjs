import assert from 'node:assert';
import { AsyncLocalStorage } from 'node:async_hooks';
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import * as log from './.runner.mjs.reporter.mjs';

// An `import` would fix its exports before they are wrapped.
const framework = createRequire(import.meta.url)('node:test');

/** As `node --test` does, it gives each file a process of its own. */
function runEachFile() {
  for (const [index, file] of log.tests.entries()) {
    if (!log.isAnyWanted(log.prefixOf(file))) continue;
    log.tell('enter', log.prefixOf(file));
    const env = { ...process.env, AUTOGRADE_FILE: index };
    const { status, signal } = spawnSync(process.execPath, [...process.execArgv, ...process.argv.slice(1)], { env, stdio: 'inherit' });
    if (signal) process.kill(process.pid, signal);
    if (status !== 0) log.exit(status);
  }
}

const nextTurn = setImmediate;
/** The reporter hears of a test's end a moment later. */
const reporterCaughtUp = () => new Promise((resolve) => nextTurn(resolve));

/** A group that holds no test that is due is left out, with its hooks. */
function followGroups(filePrefix) {
  const prefix = new AsyncLocalStorage();
  const follow = (real) => (...parts) => {
    const body = parts.find((it) => typeof it === 'function');
    if (!body || log.running.size > 0) return real(...parts);
    const name = typeof parts[0] === 'string' && parts[0] ? parts[0] : body.name || '<anonymous>';
    const own = `${prefix.getStore() ?? filePrefix}${name} > `;
    return real(name, ...parts.filter((it) => typeof it === 'object'), function (...given) {
      if (!log.isAnyWanted(own)) return;
      framework.before(() => reporterCaughtUp().then(() => log.tell('enter', own)));
      return prefix.run(own, () => body.apply(this, given));
    });
  };
  for (const key of ['describe', 'suite'].filter((it) => framework[it])) {
    const real = framework[key];
    framework[key] = Object.assign(follow(real), real, { only: follow(real.only) });
  }
}

async function runFile(file) {
  const prefix = log.prefixOf(file);
  const assertions = [assert, assert.strict].map((owner) => [owner, { ...owner }]);
  process.exit = (status) => {
    if (catchesExits) throw new Error('the code called process.exit');
    // From the process of one file, status 0 means that it has come to its end.
    log.exit(status || Number(log.tests.length > 1));
  };
  followGroups(prefix);
  framework.beforeEach(async (test) => {
    await reporterCaughtUp();
    if (test.fullName === undefined) return log.tell('broken', prefix, 'the tests need Node 20.16 or later');
    const name = prefix + test.fullName;
    if (log.testAround(name) !== undefined) return;
    if (!log.isWanted(name)) throw new Error('not due');
    log.running.set(name, undefined);
    log.tell('start', name);
  });
  framework.afterEach(() => {
    for (const [owner, originals] of assertions) {
      const replaced = Object.keys(originals).find((key) => owner[key] !== originals[key]);
      if (replaced) log.tell('tampered', '', `assert.${replaced}`);
    }
  });
  await import(new URL(file, import.meta.url)).catch((error) => {
    log.tell('broken', prefix, log.described(error));
    log.finish();
  });
  // A timer that the code has left does not hold the run up.
  framework.after(() => reporterCaughtUp().then(log.finish));
}

const catchesExits = process.env.AUTOGRADE_CATCH_EXIT;
if (log.ownFile) {
  for (const name of ['AUTOGRADE_LOG_FILE', 'AUTOGRADE_TAG']) delete process.env[name];
  await runFile(log.ownFile);
} else {
  runEachFile();
  log.finish();
}
