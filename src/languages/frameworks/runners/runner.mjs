import { syncBuiltinESMExports } from 'node:module';
import framework from 'node:test';
import { described, isWanted, prefixOf, tell, tests } from './.runner.mjs.reporter.mjs';

// Node 20 selects a test by its own name alone, which another group or file may have too.
for (const key of ['describe', 'suite'].filter((it) => framework[it])) {
  const real = framework[key];
  const group = (name, ...rest) => (typeof name !== 'string' || !name || isWanted(`${name} > `) ? real(name, ...rest) : Promise.resolve());
  framework[key] = Object.assign(group, real);
}
syncBuiltinESMExports();

for (const file of tests.filter((it) => isWanted(prefixOf(it)))) {
  await import(new URL(file, import.meta.url)).catch((error) => tell('broken', prefixOf(file), described(error)));
}
