import { described, prefixOf, tell, tests } from './.runner.mjs.reporter.mjs';

for (const file of tests) {
  await import(new URL(file, import.meta.url)).catch((error) => tell('broken', prefixOf(file), described(error)));
}
